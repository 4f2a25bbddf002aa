import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test } from 'vitest'
import { endCommands, millrace } from '../support/millrace.ts'
import { run } from '../support/run.ts'
import { CHECKOUT, project } from './project.ts'

afterEach(endCommands)

test('init makes a project whose test passes, keeps its dependencies, and replaces no file', async () => {
  const cwd = project({ 'package.json': '{ "type": "commonjs", "dependencies": { "millrace": "1.2.3" } }' })
  symlinkSync(join(CHECKOUT, 'node_modules/zod'), join(cwd, 'node_modules/zod'))
  expect(await millrace(['init'], { cwd })).toMatchObject({ code: 0, stderr: '' })
  expect(JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'))).toMatchObject({
    type: 'module',
    dependencies: { millrace: '1.2.3', zod: expect.any(String) },
  })
  expect(await run(process.execPath, ['--test'], { cwd })).toMatch(/pass 1\n/)
  expect(await millrace(['init'], { cwd })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('FOLDER_NOT_EMPTY'),
  })
})
