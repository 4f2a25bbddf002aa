import type { Command } from 'commander'
import { withJson } from '../change-options.ts'
import { withExamples } from '../example.ts'
import { moduleCommand } from '../module-command.ts'
import { POSTGRES_OPTIONS } from '../options.ts'

/** Declares `millrace state`. */
export function addStateCommands(program: Command): void {
  const state = program.command('state').description('Read committed state, with or without workers')
  const command = (name: string, about: string, example: string): Command =>
    withJson(
      withExamples(moduleCommand(state, name, about, POSTGRES_OPTIONS), example),
      'One JSON object per line',
    )
      .argument('<store>', "the step's name")
      .option(
        '--since <time>',
        'Only windows that start at or after this: an ISO time, or epoch milliseconds',
      )
      .option('--until <time>', 'Only windows that start before this')
  const ranged = (added: Command): Command =>
    added
      .option('--from <key>', 'Only keys from this one on')
      .option('--to <key>', 'Only keys before this one')
  const limited = (added: Command): Command =>
    added.option('--limit <count>', 'The most entries, 100 unless given')

  limited(command('get', "Show one key's value, or its windows", 'app.ts totals ann'))
    .argument('<key>', 'as text, or as JSON where keys are not text')
    .action(async (module, store, key, options) =>
      (await import('./read.ts')).showState(module, { ...options, store, key }),
    )

  limited(ranged(command('scan', 'Show a range of keys, in order', 'app.ts totals --from a --to b'))).action(
    async (module, store, options) => (await import('./read.ts')).showState(module, { ...options, store }),
  )

  ranged(command('export', 'Write a whole store as JSON Lines', 'app.ts totals > totals.jsonl')).action(
    async (module, store, options) => (await import('./read.ts')).exportState(module, { ...options, store }),
  )
}
