import { afterEach, expect, test } from 'vitest'
import { moduleOf, project } from '../cli/project.ts'
import { endCommands, millrace, parseLog } from '../support/millrace.ts'
import { produce } from '../support/produce.ts'
import { query } from '../support/query.ts'
import { freshDatabase, freshTopic, sharedBrokers } from '../support/shared-servers.ts'
import { uniqueName } from '../support/unique-name.ts'
import { expectCustomerTotals, produceOrders } from './orders.ts'

afterEach(endCommands)

const EXAMPLE = 'topologies/customer-totals.ts'
const servers = async () => ({ KAFKA_BROKERS: sharedBrokers().join(), DATABASE_URL: await freshDatabase() })

test('the customer-totals example names its missing topic, and then equals a recount', async () => {
  const env = await servers()
  const early = await millrace(['run', EXAMPLE], { env })
  expect(early).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^millrace: .*orders.*\[TOPIC_MISSING\]\n$/),
  })
  expect((await millrace(['dlq', 'list', EXAMPLE], { env })).stdout).toBe(
    'customer-totals has no dead letters\n',
  )

  await produceOrders()
  expect(await millrace(['run', EXAMPLE, '--until-caught-up'], { env })).toMatchObject({
    code: 0,
    stdout: '',
  })
  await expectCustomerTotals(env.DATABASE_URL)
})

test('dlq list has the payloads and reasons that the log leaves out', async () => {
  const [env, topic] = await Promise.all([servers(), freshTopic()])
  const url = new URL(env.DATABASE_URL)
  url.password ||= 'unused-password'
  env.DATABASE_URL = url.href
  const body = `t.setup("create table notes (note text check (note <> 'private-row'))")
    t.stream('${topic}', { value: json() }).insert('notes', { row: ({ note, fails }) => {
      if (fails) throw new Error(note)
      return { note }
    } })`
  const options = { env, cwd: project({ 'app.ts': moduleOf(body, uniqueName()) }) }
  const records = [
    {
      key: 'private-key',
      value: '{"note":"private-row"}',
      headers: [{ key: 'trace', value: 'private-header' }],
    },
    { value: '{"note":"private-throw\\n\\u001b[2J","fails":true}' },
    { value: Buffer.from([0xff]) },
    ...Array.from({ length: 150 }, () => ({ value: 'private-syntax' })),
  ]
  await produce(sharedBrokers(), topic, records)

  const { code, stderr } = await millrace(
    ['run', 'app.ts', '--until-caught-up', '--log-level', 'debug'],
    options,
  )
  expect(code).toBe(0)
  expect(parseLog(stderr)).toHaveLength(stderr.split('\n').length - 1)
  const warnings = parseLog(stderr, /"level":"warn".*dead letters/)
  expect(warnings.reduce((sum, { count }) => sum + count, 0)).toBe(153)
  expect(stderr).not.toContain('private')
  expect(stderr).not.toContain(url.password)

  const asJson = await millrace(['dlq', 'list', 'app.ts', '--json'], options)
  const letters = parseLog(asJson.stdout).sort((a, b) => a.offset - b.offset)
  expect(letters.map((letter) => letter.offset)).toEqual([...records.keys()])
  expect(letters.slice(0, 3)).toMatchObject([
    {
      ...records[0],
      topic,
      partition: 0,
      code: 'ROW_REJECTED',
      reason: expect.stringContaining('notes_note_check'),
    },
    { ...records[1], key: null, code: 'CALLBACK_THREW', reason: 'private-throw\n\x1b[2J' },
    { value: { base64: '/w==' } },
  ])
  const { stdout } = await millrace(['dlq', 'list', 'app.ts'], options)
  expect(stdout.trimEnd().split('\n')).toHaveLength(records.length)
  expect(stdout).toContain(`Z  ${topic}/0@1  insert notes: private-throw \\u001b[2J\n`)
})

test('what migrate --print shows does all that migrate would', async () => {
  const env = await servers()
  await query(env.DATABASE_URL, (await millrace(['migrate', EXAMPLE, '--print'], { env })).stdout)
  expect((await millrace(['migrate', EXAMPLE], { env })).stdout).toBe(
    'the database is up to date for customer-totals\n',
  )
  expect(await query(env.DATABASE_URL, 'select from customer_totals')).toEqual([])
})
