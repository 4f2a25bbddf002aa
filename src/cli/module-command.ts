import type { Command } from 'commander'
import { addOptions } from './add-options.ts'
import type { OptionSpec } from './options.ts'

/** Adds a command whose first argument is a topology's module. */
export function moduleCommand(
  parent: Command,
  name: string,
  about: string,
  ...options: Record<string, OptionSpec>[]
): Command {
  const added = parent
    .command(name)
    .description(about)
    .argument('<module>', 'the file that exports the topology')
  return addOptions(added, ...options)
}
