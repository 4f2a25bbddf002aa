import { createRequire } from 'node:module'
import { Command, Option } from 'commander'
import { addOptions } from './add-options.ts'
import { addDlqCommands } from './dlq/commands.ts'
import { exit, exitWith } from './exit.ts'
import { addFileOptions } from './file-options.ts'
import { HTTP_OPTIONS } from './http-options.ts'
import { moduleCommand } from './module-command.ts'
import { count } from './option-values.ts'
import {
  ENGINE_OPTIONS,
  GROUP_OPTIONS,
  KAFKA_OPTIONS,
  OUTBOX_OPTIONS,
  POSTGRES_OPTIONS,
  SPOOL_KEY_OPTIONS,
  SPOOL_OPTIONS,
} from './options.ts'
import { PRESSURE_OPTIONS } from './pressure-options.ts'
import { tuneMalloc } from './tune-malloc.ts'

// Each command is imported only when it runs, so that the help does not wait for any client library.

const { version, description } = createRequire(import.meta.url)('../../package.json')
const program = new Command('millrace')
  .description(description)
  .version(version)
  .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'millrace:')) })

moduleCommand(
  program,
  'run',
  'Run a topology on Kafka and Postgres',
  KAFKA_OPTIONS,
  POSTGRES_OPTIONS,
  GROUP_OPTIONS,
  SPOOL_OPTIONS,
  OUTBOX_OPTIONS,
  ENGINE_OPTIONS,
  PRESSURE_OPTIONS,
  HTTP_OPTIONS,
)
  .option(
    '--until-caught-up',
    'Exit once all that the topics and feeds held at the start is committed',
    false,
  )
  .hook('preAction', tuneMalloc)
  .action(async (module, options) => (await import('./commands/run.ts')).run(module, options))

const dev = moduleCommand(
  program,
  'dev',
  'Run a topology on files and an embedded Postgres, and show its results',
  ENGINE_OPTIONS,
)
  .option(
    '--input <topic=file>',
    'CSV, TSV, JSON Lines or a JSON array for a topic. May be repeated',
    collect,
  )
  .option('--key <[topic=]field>', "The field that is each record's key. May be repeated by topic", collect)
  .option('--query <sql>', 'Show only the result of this query, one JSON object per line')
  .addOption(
    new Option('--output <topic>', 'Show only the records of this topic, one JSON object per line').conflicts(
      'query',
    ),
  )
  .action(async (module, options) => (await import('./commands/dev.ts')).dev(module, options))
addFileOptions(dev)

addDlqCommands(program)

const produce = program
  .command('produce')
  .description('Load a file into a Kafka topic')
  .argument('<topic>')
  .argument('<file>', 'CSV, TSV, JSON Lines or a JSON array, plain or gzipped')
  .option('--key <field>', "The field that is each record's key")
  .option(
    '--topology <module>',
    'Type and check rows by its schema for the topic. Otherwise CSV cells are text',
  )
  .option('--partitions <count>', 'Create the topic if it is missing', count(2 ** 31 - 1))
  .option('--skip-bad-rows', 'Load the other rows. Otherwise one bad row refuses the file', false)
  .action(async (topic, file, options) =>
    (await import('./commands/produce.ts')).produce(topic, file, options),
  )
addOptions(addFileOptions(produce), KAFKA_OPTIONS)

moduleCommand(
  program,
  'migrate',
  "Create or upgrade Millrace's tables, and run the topology's setup",
  POSTGRES_OPTIONS,
)
  .option('--print', 'Print the SQL in place of running it', false)
  .action(async (module, options) => (await import('./commands/migrate.ts')).migrateSchema(module, options))

moduleCommand(
  program,
  'accept',
  'Go on after a topic lost records, was created anew or grew, or after output is in doubt',
  KAFKA_OPTIONS,
  POSTGRES_OPTIONS,
  { stateDir: GROUP_OPTIONS.stateDir },
)
  .option('--topic <name>', 'The topic that a halt has named')
  .addOption(
    new Option('--output', 'Publish the outbox, though Kafka may hold some of it').conflicts('topic'),
  )
  .option('--dry-run', 'Only show what would be accepted', false)
  .action(async (module, options) => {
    if (options.output) return (await import('./commands/accept-output.ts')).acceptOutput(module, options)
    if (options.topic === undefined)
      program.error("error: required option '--topic <name>' or '--output' not specified")
    return (await import('./commands/accept.ts')).accept(module, options)
  })

moduleCommand(
  program,
  'spool',
  "List the workers' spools, and check them",
  { stateDir: GROUP_OPTIONS.stateDir },
  SPOOL_KEY_OPTIONS,
)
  .option('--verify', 'Check every byte, and decrypt if a key is given', false)
  .option('--json', 'One JSON object per line and partition', false)
  .action(async (module, options) => (await import('./commands/spool.ts')).listSpools(module, options))

function scoped(name: string, about: string): Command {
  return moduleCommand(program, name, about, POSTGRES_OPTIONS)
    .option('--topic <name>', 'Only this topic')
    .option('--partition <number>', 'Only this partition of it', count(2 ** 31 - 1, 0))
}

scoped('pause', 'Stop processing until resumed, through restarts too').action(async (module, options) =>
  (await import('./commands/pause.ts')).pause(module, options),
)

scoped('resume', 'Go on after a pause, or after a flood of dead letters').action(async (module, options) =>
  (await import('./commands/resume.ts')).resume(module, options),
)

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

process.on('uncaughtException', exitWith)
program.parseAsync().then(() => exit(Number(process.exitCode ?? 0)), exitWith)
