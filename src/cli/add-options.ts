import { type Command, Option } from 'commander'
import { flagOf, type OptionSpec } from './options.ts'

/** Gives a command these options. A flag wins over its variable, and an empty variable counts as unset. */
export function addOptions(command: Command, ...tables: Record<string, OptionSpec>[]): Command {
  const secrets: string[] = []
  for (const [name, spec] of tables.flatMap((table) => Object.entries(table))) {
    if (process.env[spec.variable] === '') delete process.env[spec.variable]
    if (spec.secret) {
      command.setOptionValue(name, process.env[spec.variable])
      secrets.push(`  ${spec.variable}\n    ${spec.about}`)
      continue
    }
    const option = new Option(`${flagOf(name)} <${spec.value}>`, spec.about)
      .env(spec.variable)
      .argParser(spec.parse)
    command.addOption(
      spec.default === undefined ? option : option.default(spec.parse(spec.default), spec.default),
    )
  }
  return secrets.length === 0 ? command : command.addHelpText('after', `\nVariables:\n${secrets.join('\n')}`)
}
