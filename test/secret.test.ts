import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { readSecret } from '../src/secret.ts'

test('a file is read each time, less its final line break, and a missing one is named', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'millrace-secret-'))
  onTestFinished(() => rm(folder, { recursive: true }))
  const file = join(folder, 'password')
  await expect(readSecret({ file })).rejects.toMatchObject({
    code: 'SECRET_UNREADABLE',
    message: expect.stringContaining(file),
  })
  await writeFile(file, ' first \n')
  expect(await readSecret({ file })).toBe(' first ')
  await writeFile(file, 'second')
  expect(await readSecret({ file })).toBe('second')
  expect(await readSecret({ value: 'as given\n' })).toBe('as given\n')
})
