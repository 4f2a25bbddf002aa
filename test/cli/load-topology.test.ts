import { join } from 'node:path'
import { afterEach, expect, test } from 'vitest'
import { endCommands, millrace } from '../support/millrace.ts'
import { moduleOf, project } from './project.ts'

afterEach(endCommands)

const READ = "t.stream('a', { value: json() })"
const ESM = '{ "type": "module" }'
const TYPESCRIPT = `import { Status } from './lib/status'\nimport { TABLE } from '@lib/table'\n${moduleOf(
  `const sql: string = 'select ' + Status.Paid + TABLE\nt.setup(sql)\n${READ}`,
)}`
const PLAIN = moduleOf(`t.setup('select paid_orders')\n${READ}`)
const REQUIRING = PLAIN.replace(
  /import (.*) from (.*)\nexport default/,
  'const $1 = require($2)\nmodule.exports =',
)

test.each([
  ['app.ts', ESM, TYPESCRIPT],
  ['app.ts', '{}', TYPESCRIPT],
  ['app.ts', ESM, `await null\n${TYPESCRIPT}`],
  ['app.ts', '{ "type": "commonjs" }', `await null\n${TYPESCRIPT}`],
  ['app.js', '{}', PLAIN],
  ['app.mjs', '{}', `await null\n${PLAIN}`],
  ['app.cjs', ESM, REQUIRING],
])('loads %s in the package %s, from another folder (%#)', async (name, manifest, source) => {
  const folder = project({
    'package.json': manifest,
    'tsconfig.json': '{ /* paths */ "compilerOptions": { "paths": { "@lib/*": ["./my src/lib/*"] } } }',
    'my src/lib/status.ts': "export enum Status { Paid = 'paid' }",
    'my src/lib/table.ts': "export const TABLE: string = '_orders'",
    [`my src/${name}`]: source,
  })
  const { code, stdout, stderr } = await millrace(['migrate', '--print', join(folder, 'my src', name)])
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' })
  expect(stdout).toContain('\nselect paid_orders\n')
})

test.each([
  ['MODULE_MISSING', /there is no file app.ts/, undefined],
  ['TOPOLOGY_MISSING', /app.ts exports no topology. Write: export default/, 'export const app = 1'],
  ['MODULE_FAILED', /app.ts:1:6: ERROR/, 'const = 1'],
  ['MODULE_FAILED', /Cannot find module '.*lost'/, "import './lost'"],
  ['MODULE_FAILED', /TOKEN is not set \(at app.ts:2\)/, "type A = 1\nthrow new Error('TOKEN is not set')"],
  ['TOPOLOGY_INVALID', /needs a format.* \(at app.ts:3\)/, moduleOf("t.stream('a', {})")],
  ['TOPOLOGY_INVALID', /shop reads nothing/, moduleOf('')],
])('%s is one line: %s', async (errorCode, message, source) => {
  const cwd = project(source === undefined ? {} : { 'app.ts': source })
  const { code, stdout, stderr } = await millrace(['run', 'app.ts'], { cwd })
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' })
  expect(stderr).toMatch(new RegExp(`^millrace: .*${message.source}.* \\[${errorCode}\\]\n$`))
})
