import { expect, test } from 'vitest'
import { eventually } from '../support/eventually.ts'
import { createTopic } from '../support/kafka-topic.ts'
import { produce } from '../support/produce.ts'
import { freshJob } from './fresh-job.ts'

test('a revoked grant or a dropped table pauses only the tasks that write it, and they resume', async () => {
  const job = await freshJob()
  const topic = await createTopic(job.brokers)
  job.env.SECOND_TOPIC = topic
  expect((await job.command(['migrate'])).code).toBe(0)
  const { role, url } = await job.createRole()
  const worker = job.keepBusy().start({ DATABASE_URL: url })

  let sent = 0
  const send = () => produce(job.brokers, topic, [{ value: JSON.stringify({ n: sent++ }) }])
  const copied = () =>
    eventually(async () => expect(await job.query('select from copies')).toHaveLength(sent))
  const outages = [
    [`revoke insert on copies from ${role}`, /GRANT_MISSING.*copies/, `grant insert on copies to ${role}`],
    [
      'create table kept as table copies; drop table copies',
      /TABLE_MISSING.*copies/,
      `alter table kept rename to copies; grant insert on copies to ${role}`,
    ],
  ] as const
  for (const [cause, named, mend] of outages) {
    await job.strike(() => job.query(cause))
    await send()
    expect(await worker.logged(named)).toMatchObject({ level: 'warn', task: '2-0' })
    await job.progress()
    await job.query(mend)
    await copied()
  }

  await job.strike(() => job.query(`revoke update on folds from ${role}`))
  await worker.logged(/GRANT_MISSING.*folds/)
  await send()
  await copied()
  await job.query(`grant update on folds to ${role}`)

  await job.strike(() => job.query(`revoke insert on millrace.changelog from ${role}`))
  await worker.logged(/GRANT_MISSING.*changelog/)
  await job.query(`grant insert on millrace.changelog to ${role}`)
  await job.finish()
  expect(await job.query('select n::integer from copies order by n')).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }])
})
