import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { produce } from '../support/produce.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import { freshJob } from './fresh-job.ts'

const WRONG_ROWS = `with
  latest as (select key, max(n) as n from seen group by key),
  digits as (select n % 10 as digit, count(*) as total from seen group by 1),
  wanted as (select key, n, total from latest join digits on digit = n % 10),
  paired as (select n, case when n % 3 = 0 then n end from seen)
select 'share' as kind, n from ((table wanted except all table shares) union all (table shares except all table wanted)) s
union all
select 'pair', n from ((table paired except all table pairs) union all (table pairs except all table paired)) p
limit 10`

test('every kind of join equals its SQL through kills, a lost disk and a rebalance', async () => {
  const brokers = sharedBrokers()
  const DIGITS_TOPIC = await createTopic(brokers, { partitions: 1 })
  await produce(
    brokers,
    DIGITS_TOPIC,
    [...'0123456789'].map((digit) => ({ key: digit, value: digit })),
  )
  const job = (await freshJob({ partitions: 2, env: { VERSION: 'joins', DIGITS_TOPIC } })).keepBusy()
  const first = job.start()
  await job.strike(() => first.kill())
  const second = job.restart(first)
  const third = await job.strike(() => job.start())
  await third.logged(/task claimed/)
  await job.strike(() => second.kill())

  await job.finish()
  await eventually(async () => expect(await job.query(WRONG_ROWS)).toEqual([]))
  expect(await job.query('select code, reason from millrace.dead_letters')).toEqual([])
})
