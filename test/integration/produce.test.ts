import { gzipSync } from 'node:zlib'
import { afterEach, expect, test } from 'vitest'
import { partitionOf } from '../../src/state/partition-of.ts'
import { Span } from '../../src/state/span.ts'
import { moduleOf, preload, project } from '../cli/project.ts'
import { endCommands, millrace } from '../support/millrace.ts'
import { readTopic } from '../support/read-topic.ts'
import { freshTopic, sharedBrokers } from '../support/shared-servers.ts'
import { uniqueName } from '../support/unique-name.ts'

afterEach(endCommands)

const produce = (cwd, args, env = {}) =>
  millrace(['produce', ...args], { cwd, env: { KAFKA_BROKERS: sharedBrokers().join(), ...env } })

test('it creates a topic when asked to, loads a file in order, and shows a bar on a terminal', async () => {
  const topic = uniqueName()
  const lines = Array.from({ length: 10_000 }, (_, n) =>
    JSON.stringify({ id: `k${n % 7}`, n, note: 'x'.repeat(1000) }),
  )
  const cwd = project({ 'a.jsonl.gz': gzipSync(lines.join('\n')) })
  const args = [topic, 'a.jsonl.gz', '--key', 'id']
  expect(await produce(cwd, args)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--partitions <count> creates it'),
  })

  const terminal = preload('process.stderr.isTTY = true')
  const { code, stdout, stderr } = await produce(cwd, [...args, '--partitions', '3'], terminal)
  expect({ code, stdout }).toEqual({ code: 0, stdout: `10,000 records loaded into ${topic}\n` })
  expect(stderr).toMatch(/loading █+ 100%.* 10,000 records/)
  const home = (line) => partitionOf(new Span(Buffer.from(JSON.parse(line).id)), 3)
  expect(await readTopic(sharedBrokers(), topic)).toEqual(
    [0, 1, 2].map((at) => lines.filter((line) => home(line) === at)),
  )
})

test("a CSV file is typed by a topology's schema, and one bad row refuses it unless that is waived", async () => {
  const topic = await freshTopic()
  const cwd = project({
    'app.ts': `import { z } from '${import.meta.resolve('zod')}'\n${moduleOf(`t.stream('${topic}', { value: json(z.object({ n: z.number().min(0) })) })`)}`,
    'a.csv': 'N;sku\n1,5;007\nmany;008\n-1;009\n',
  })
  const args = [topic, 'a.csv', '--topology', 'app.ts']
  const { code, stderr } = await produce(cwd, args)
  expect(code).toBe(1)
  expect(stderr).toMatch(
    /^a.csv, line 3: "many".*\na.csv, line 4: .*Too small.*\nmillrace: a.csv has 2 bad rows/,
  )
  expect(await produce(cwd, [...args, '--skip-bad-rows'])).toMatchObject({
    code: 0,
    stdout: `1 record loaded into ${topic}, and 2 bad rows skipped\n`,
  })
  expect(await readTopic(sharedBrokers(), topic)).toEqual([['{"n":1.5,"sku":"007"}']])
})
