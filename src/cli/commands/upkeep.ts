import { type Command, Option } from 'commander'
import { withChangeOptions } from '../change-options.ts'
import { withExamples } from '../example.ts'
import { moduleCommand } from '../module-command.ts'
import { count } from '../option-values.ts'
import { GROUP_OPTIONS, KAFKA_OPTIONS, POSTGRES_OPTIONS, SPOOL_KEY_OPTIONS } from '../options.ts'

/** Declares the commands for the schema, halts, spools and pauses. */
export function addUpkeepCommands(program: Command): void {
  const migrate = moduleCommand(
    program,
    'migrate',
    "Create or upgrade Millrace's tables, and run the topology's setup",
    POSTGRES_OPTIONS,
  )
    .option('--print', 'Print the SQL in place of running it', false)
    .action(async (module, options) => (await import('./migrate.ts')).migrateSchema(module, options))
  withExamples(withChangeOptions(migrate), 'app.ts', 'app.ts --print > migration.sql')

  const accept = moduleCommand(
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
    .action(async (module, options) => {
      if (options.output) return (await import('./accept-output.ts')).acceptOutput(module, options)
      if (options.topic === undefined)
        program.error("error: required option '--topic <name>' or '--output' not specified")
      return (await import('./accept.ts')).accept(module, options)
    })
  withExamples(withChangeOptions(accept), 'app.ts --topic orders --dry-run')

  const spool = moduleCommand(
    program,
    'spool',
    "List the workers' spools, and check them",
    { stateDir: GROUP_OPTIONS.stateDir },
    SPOOL_KEY_OPTIONS,
  )
    .option('--verify', 'Check every byte, and decrypt if a key is given', false)
    .option('--json', 'One JSON object per line and partition', false)
    .action(async (module, options) => (await import('./spool.ts')).listSpools(module, options))
  withExamples(spool, 'app.ts --verify')

  function scoped(name: string, about: string): Command {
    const command = moduleCommand(program, name, about, POSTGRES_OPTIONS)
    return withChangeOptions(withExamples(command, 'app.ts --topic orders --partition 3'))
      .option('--topic <name>', 'Only this topic')
      .option('--partition <number>', 'Only this partition of it', count(2 ** 31 - 1, 0))
  }

  scoped('pause', 'Stop processing until resumed, through restarts too').action(async (module, options) =>
    (await import('./pause.ts')).pause(module, options),
  )

  scoped('resume', 'Go on after a pause, or after a flood of dead letters').action(async (module, options) =>
    (await import('./resume.ts')).resume(module, options),
  )
}
