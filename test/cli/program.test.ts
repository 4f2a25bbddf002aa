import type { Command } from 'commander'
import { expect, test } from 'vitest'
import { createProgram } from '../../src/cli/program.ts'

const leavesOf = (command: Command, path: string): [string, Command][] =>
  command.commands.length === 0
    ? [[path, command]]
    : command.commands.flatMap((each) => leavesOf(each, `${path} ${each.name()}`))

const CHANGES = /(init|produce|replay|discard|skip|reset|tune|migrate|accept|pause|resume)$/

test.each(leavesOf(createProgram(), 'millrace'))(
  '%s has an example, --json, and --dry-run if it changes anything',
  (path, command) => {
    let help = ''
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp()
    const flags = command.options.map(({ long }) => long)
    const example = help.split('\n').find((line) => line.startsWith(`  ${path} `))
    expect(example).toBeDefined()
    expect(flags).toEqual(expect.arrayContaining(['--json', ...(example!.match(/--[\w-]+/g) ?? [])]))
    expect(flags.includes('--dry-run')).toBe(CHANGES.test(path))
  },
)
