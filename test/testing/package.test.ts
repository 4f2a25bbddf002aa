import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { testDriver } from 'millrace/testing'
import { expect, test } from 'vitest'
import totals from '../../topologies/customer-totals.ts'
import { CHECKOUT } from '../cli/project.ts'

test("the manual's example passes, on the built package", async () => {
  const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(join(CHECKOUT, 'docs/testing.md'), 'utf8'))
  const run = new Function(
    'testDriver',
    'expect',
    'totals',
    'test',
    example.replace(/^import .*/gm, 'undefined;').replace('test(', 'return test('),
  )
  expect.hasAssertions()
  await run(testDriver, expect, totals, (_, body) => body())
})
