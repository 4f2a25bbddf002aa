import { readFileSync } from 'node:fs'
import { afterEach, expect, test } from 'vitest'
import { CONFIGURATION_PAGE, withOptionTables } from '../../scripts/option-tables.ts'
import { endCommands, millrace } from '../support/millrace.ts'
import { preload } from './project.ts'

afterEach(endCommands)

test.each([
  ['20.20.2', 1],
  ['22.21.0', 1],
  ['23.11.0', 1],
  ['24.5.0', 1],
  ['22.22.0', 0],
])('under Node %s the command exits with %i', async (version, code) => {
  const env = preload(`Object.defineProperty(process.versions, "node", { value: "${version}" })`)
  const told = `millrace: this is Node ${version}, and Millrace needs Node 22.22, or 24.6 or later\n`
  expect(await millrace(['--version'], { env })).toMatchObject({ code, stderr: code === 0 ? '' : told })
})

test.each([
  [['run', 'topologies/customer-totals.ts'], /^millrace: KAFKA_BROKERS is not set.*\n$/],
  [['dlq', 'list', 'topologies/customer-totals.ts'], /^millrace: DATABASE_URL is not set.*\n$/],
  [['run'], /^millrace: missing required argument 'module'\n$/],
  [['run', 'app.ts', '--workers', 'many'], /^millrace: .*--workers.* whole number.*\n$/],
])('%j is refused in one line', async (args, line) => {
  expect(await millrace(args)).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(line) })
})

test('docs/configuration.md has the options as they are declared, or else needs `npm run docs`', () => {
  const page = readFileSync(CONFIGURATION_PAGE, 'utf8')
  expect(page).toContain('--brokers')
  expect(withOptionTables(page.replace('--brokers', '--stale'))).toBe(page)
})
