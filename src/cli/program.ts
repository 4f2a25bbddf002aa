import { createRequire } from 'node:module'
import { Command } from 'commander'
import { addRunningCommands } from './commands/running.ts'
import { addUpkeepCommands } from './commands/upkeep.ts'
import { addLookingCommands, addSteeringCommands } from './control/commands.ts'
import { addDlqCommands } from './dlq/commands.ts'
import { addStateCommands } from './state/commands.ts'

/** Each command is imported only when it runs, so that the help does not wait for any client library. */
export function createProgram(): Command {
  const { version, description } = createRequire(import.meta.url)('../../package.json')
  const program = new Command('millrace')
    .description(description)
    .version(version)
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'millrace:')) })
  addRunningCommands(program.commandsGroup('Run:'))
  addLookingCommands(program.commandsGroup('Look:'))
  addStateCommands(program)
  addDlqCommands(program.commandsGroup('Steer:'))
  addSteeringCommands(program)
  addUpkeepCommands(program)
  return program
}
