import { type Command, Option } from 'commander'
import { withExamples } from '../example.ts'
import { moduleCommand } from '../module-command.ts'
import { count, duration, timeOrAge } from '../option-values.ts'
import { POSTGRES_OPTIONS } from '../options.ts'

const parseId = count(Number.MAX_SAFE_INTEGER)
const parseWait = duration('0s', '1d')

/** Declares `millrace dlq`. */
export function addDlqCommands(program: Command): void {
  const dlq = program.command('dlq').description('Work with dead letters')
  const command = (name: string, about: string, example: string): Command =>
    withExamples(moduleCommand(dlq, name, about, POSTGRES_OPTIONS), example)

  withFilters(command('list', 'List the dead letters, oldest first', 'app.ts --by-reason --since 1d'))
    .option('--by-reason', 'Count them by cause', false)
    .option('--json', 'One JSON object per line, with the bytes of each record', false)
    .action(async (module, options) => (await import('./list.ts')).listLetters(module, options))

  command('show', 'Show one dead letter whole', 'app.ts 17')
    .argument('<id>', 'as `dlq list` gives it', parseId)
    .option('--json', 'As one JSON object', false)
    .action(async (module, id, options) => (await import('./show.ts')).showLetter(module, id, options))

  changing(
    command(
      'replay',
      "Have the workers run dead letters again, in today's code",
      'app.ts --code CALLBACK_THREW',
    ),
  )
    .addOption(
      new Option('--wait <duration>', 'How long to wait while no worker takes them')
        .argParser(parseWait)
        .default(parseWait('5s'), '5s'),
    )
    .action(async (module, options) => (await import('./replay.ts')).replay(module, options))

  changing(command('discard', 'Delete dead letters for good', 'app.ts --id 17 --id 18')).action(
    async (module, options) => (await import('./discard.ts')).discard(module, options),
  )
}

function withFilters(command: Command): Command {
  return command
    .option('--id <id>', 'Only this one. May be repeated', (text, ids: number[] = []) => [
      ...ids,
      parseId(text),
    ])
    .option('--topic <name>', 'Only from this topic')
    .option('--partition <number>', 'Only from this partition', count(2 ** 31 - 1, 0))
    .option('--key <text>', 'Only with this key')
    .option('--step <name>', 'Only from this step')
    .option('--code <code>', 'Only with this code')
    .option('--reason <text>', 'Only with this in their reason')
    .option(
      '--since <time>',
      'Only those kept since a time, such as 2026-03-01T09:00Z, or an age, such as 2h',
      timeOrAge,
    )
    .option('--waiting', 'The rows that wait for a parent, in place of dead letters')
    .option('--until <time>', 'Only those kept before it', timeOrAge)
}

function changing(command: Command): Command {
  return withFilters(command)
    .option('--all', 'All of them', false)
    .option('--dry-run', 'Only count them', false)
    .option('--json', 'The counts as one JSON object', false)
}
