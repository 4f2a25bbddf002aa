import { type Command, Option } from 'commander'
import { addOptions } from '../add-options.ts'
import { withChangeOptions } from '../change-options.ts'
import { withExamples } from '../example.ts'
import { addFileOptions } from '../file-options.ts'
import { moduleCommand } from '../module-command.ts'
import { count } from '../option-values.ts'
import { ENGINE_OPTIONS, KAFKA_OPTIONS } from '../options.ts'
import { RUN_OPTIONS } from '../run-options.ts'
import { tuneMalloc } from '../tune-malloc.ts'

/** Declares the commands that make a project, run it and give it input. */
export function addRunningCommands(program: Command): void {
  const init = program
    .command('init')
    .description('Make a new project, with a topology and a test')
    .argument('[folder]', 'where to make it', '.')
    .action(async (folder, options) => (await import('./init.ts')).init(folder, options))
  withExamples(withChangeOptions(init), 'my-app')

  const run = moduleCommand(program, 'run', 'Run a topology on Kafka and Postgres', RUN_OPTIONS)
    .option(
      '--until-caught-up',
      'Exit once all that the topics and feeds held at the start is committed',
      false,
    )
    .option('--json', 'Log JSON on a terminal too', false)
    .hook('preAction', tuneMalloc)
    .action(async (module, options) => (await import('./run.ts')).run(module, options))
  withExamples(run, 'app.ts --workers 4')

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
      new Option(
        '--output <topic>',
        'Show only the records of this topic, one JSON object per line',
      ).conflicts('query'),
    )
    .addOption(
      new Option('--json', 'Show every row of every table, one JSON object per line').conflicts([
        'query',
        'output',
      ]),
    )
    .action(async (module, options) => (await import('./dev.ts')).dev(module, options))
  withExamples(addFileOptions(dev), 'app.ts --input orders=orders.jsonl --key customer')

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
    .action(async (topic, file, options) => (await import('./produce.ts')).produce(topic, file, options))
  addOptions(withChangeOptions(addFileOptions(produce)), KAFKA_OPTIONS)
  withExamples(produce, 'orders orders.jsonl --key customer --partitions 4')
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}
