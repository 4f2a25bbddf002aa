import type { Command } from 'commander'

/** Ends a command's help with calls of it, each given by its arguments. */
export function withExamples(command: Command, ...examples: string[]): Command {
  const pathOf = (each: Command): string =>
    each.parent ? `${pathOf(each.parent)} ${each.name()}` : each.name()
  const lines = examples.map((example) => `  ${pathOf(command)} ${example}`)
  return command.addHelpText('after', `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.join('\n')}`)
}
