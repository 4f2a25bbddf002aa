import type { Command } from 'commander'

export type JsonOption = { json: boolean }
export type ChangeOptions = JsonOption & { dryRun: boolean }

export function withJson(command: Command, about = 'The result as one JSON object'): Command {
  return command.option('--json', about, false)
}

/** The flags of every command that changes something. */
export function withChangeOptions(command: Command): Command {
  return withJson(command.option('--dry-run', 'Only show what would change', false))
}
