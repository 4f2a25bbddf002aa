import { type Command, InvalidArgumentError, Option } from 'commander'
import { withChangeOptions, withJson } from '../change-options.ts'
import { withExamples } from '../example.ts'
import { moduleCommand } from '../module-command.ts'
import { count, timeOrAge } from '../option-values.ts'
import { KAFKA_OPTIONS, POSTGRES_OPTIONS } from '../options.ts'
import { PRESSURE_OPTIONS } from '../pressure-options.ts'

const parsePartition = count(2 ** 31 - 1, 0)
const parseOffset = count(Number.MAX_SAFE_INTEGER, 0)
const TARGETS = ['toStart', 'toEnd', 'toOffset', 'toTime', 'toGroup']

/** Declares the commands that only look. */
export function addLookingCommands(program: Command): void {
  const onServers = (name: string, about: string, ...examples: string[]): Command =>
    withJson(withExamples(moduleCommand(program, name, about, KAFKA_OPTIONS, POSTGRES_OPTIONS), ...examples))

  onServers('check', 'Check topics, tables, grants and stored state before a deploy', 'app.ts').action(
    async (module, options) => (await import('./check.ts')).check(module, options),
  )

  onServers('status', 'Say how the application stands, with or without workers', 'app.ts').action(
    async (module, options) => (await import('./status.ts')).status(module, options),
  )

  withJson(withExamples(moduleCommand(program, 'describe', "Show the topology's steps"), 'app.ts --mermaid'))
    .addOption(new Option('--mermaid', 'As a Mermaid flowchart').conflicts('json'))
    .action(async (module, options) => (await import('./describe.ts')).describe(module, options))

  onServers('trace', "Show one key's records, state and rows", 'app.ts --key ann')
    .requiredOption('--key <key>', 'As text, or as JSON where keys are not text')
    .option('--topic <name>', 'Only records of this source')
    .option(
      '--depth <offsets>',
      'How far back to search in each partition',
      count(Number.MAX_SAFE_INTEGER),
      100_000,
    )
    .option('--limit <count>', 'The most records of a partition, and entries of a store', count(10_000), 20)
    .action(async (module, options) => (await import('./trace.ts')).trace(module, options))
}

/** Declares the commands that steer an application. */
export function addSteeringCommands(program: Command): void {
  const onServers = (name: string, about: string, ...examples: string[]): Command =>
    withChangeOptions(
      withExamples(moduleCommand(program, name, about, KAFKA_OPTIONS, POSTGRES_OPTIONS), ...examples),
    )
  const target = (flags: string, about: string): Option => {
    const option = new Option(flags, about)
    return option.conflicts(TARGETS.filter((name) => name !== option.attributeName()))
  }

  onServers(
    'skip',
    'Make one record a dead letter without running it',
    'app.ts --topic orders --partition 3 --offset 1042',
  )
    .requiredOption('--topic <name>', "The record's topic")
    .requiredOption('--partition <number>', 'Its partition', parsePartition)
    .requiredOption('--offset <number>', 'Its offset', parseOffset)
    .action(async (module, options) => (await import('./skip.ts')).skip(module, options))

  onServers(
    'reset',
    'Move the offsets from which the application reads',
    'app.ts --to-start --clear-state --dry-run',
    'app.ts --to-group old-consumer',
  )
    .addOption(target('--to-start', 'To the oldest record that Kafka has'))
    .addOption(target('--to-end', 'Past all that Kafka has'))
    .addOption(target('--to-offset <number>', 'To this offset of one partition').argParser(parseOffset))
    .addOption(
      target('--to-time <time>', 'To a time, such as 2026-03-01T09:00Z, or an age, such as 2h').argParser(
        timeOrAge,
      ),
    )
    .addOption(target('--to-group <id>', 'To where another consumer group has stopped'))
    .option('--topic <name>', 'Only this source')
    .option('--partition <number>', 'Only this partition of it', parsePartition)
    .option('--clear-state', 'Delete all state, timers and event time')
    .option('--clear-dedup', 'Empty the dedup logs of `once`')
    .option('--allow-duplicates', 'Let inserts, custom sinks and output topics get records again')
    .action(async (module, options) => (await import('./reset.ts')).resetOffsets(module, options))

  const tune = moduleCommand(
    program,
    'tune',
    "Change running workers' batch size or a source's rate",
    POSTGRES_OPTIONS,
  )
  withChangeOptions(withExamples(tune, 'app.ts --batch-size 500 --rate orders=2000', 'app.ts --clear'))
    .option('--batch-size <records>', 'The records in a commit', PRESSURE_OPTIONS.batchSize.parse)
    .option(
      '--rate <topic=records>',
      'Records a second, for a source that has a rate. May be repeated',
      addRate,
    )
    .option('--clear', "Go back to the workers' options and the topology's rates")
    .action(async (module, options) => (await import('./tune.ts')).tune(module, options))
}

function addRate(text: string, rates: Record<string, number> = {}): Record<string, number> {
  const [, topic, rate] = /^(.+)=(\d{1,12}(?:\.\d+)?)$/.exec(text) ?? []
  if (!(Number(rate) > 0))
    throw new InvalidArgumentError('It must be a topic and a number above 0, such as orders=2000.')
  return { ...rates, [topic!]: Number(rate) }
}
