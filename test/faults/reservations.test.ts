import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { CHECKOUT } from '../cli/project.ts'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { endCommands, millrace, WorkerProcess } from '../support/millrace.ts'
import { produce } from '../support/produce.ts'
import { query } from '../support/query.ts'
import { freshDatabase, sharedBrokers } from '../support/shared-servers.ts'

const EXAMPLE = join(CHECKOUT, 'topologies/reservations.ts')
const SKUS = ['a', 'b', 'c', 'd', 'e']
const STOCK = 200
/** Of event time between two commands, so that a hold lasts for 900 of them. */
const STEP_MS = 1000

test('stock never goes negative through kill -9 and rebalances, and every hold is given back once', async () => {
  const [brokers, url] = [sharedBrokers(), await freshDatabase()]
  await createTopic(brokers, { name: 'commands', partitions: 3 })
  const env = { KAFKA_BROKERS: brokers.join(), DATABASE_URL: url, MILLRACE_SESSION_TIMEOUT: '3s' }
  const start = (more = {}) => new WorkerProcess([EXAMPLE], { env: { ...env, ...more } })
  onTestFinished(endCommands)
  await millrace(['migrate', EXAMPLE], { env })
  let sent = 0
  const send = (commands) =>
    produce(
      brokers,
      'commands',
      commands.map((value) => ({
        partition: sent % 3,
        timestamp: STEP_MS * sent++,
        key: value.id,
        value: JSON.stringify(value),
      })),
    )
  const reserve = (count) =>
    send(
      Array.from({ length: count }, (_, i) => ({
        type: 'reserve',
        sku: SKUS[i % 5],
        id: `r${sent + i}`,
        qty: 1 + (i % 7),
      })),
    )
  const rejections = async () => (await query(url, 'select count(*)::int from rejections'))[0].count
  await send(SKUS.map((sku) => ({ type: 'restock', sku, id: sku, qty: STOCK })))

  let isFeeding = true
  const feeding = (async () => {
    for (; isFeeding; await sleep(50)) await reserve(100)
  })()
  const progress = async () => {
    const before = await rejections()
    await eventually(async () => (await rejections()) > before + 200)
  }
  const kill = async (worker) => {
    await progress()
    worker.signal('SIGSTOP')
    await reserve(100)
    const [{ read }] = await query(
      url,
      "select sum((positions->'commands'->>'offset')::int)::int as read from millrace.tasks",
    )
    expect(read).toBeLessThan(sent)
    await worker.kill()
  }
  const first = start()
  await kill(first)
  const again = start({ MILLRACE_STATE_DIR: first.stateDir })
  await progress()
  const second = start()
  await second.logged(/task claimed/)
  await kill(again)
  await progress()
  isFeeding = false
  await feeding

  sent += 1000
  await send([0, 1, 2].map((n) => ({ type: 'restock', sku: 'other', id: `last${n}`, qty: 1 })))
  await eventually(async () =>
    expect(await query(url, 'select free from stock order by sku')).toEqual([
      ...SKUS.map(() => ({ free: STOCK })),
      { free: 3 },
    ]),
  )
  // A level below zero would break the table's check, and so be a dead letter.
  expect(await query(url, 'select reason from millrace.dead_letters')).toEqual([])
  expect(await query(url, 'select id from rejections group by id having count(*) > 1')).toEqual([])
})
