import { onTestFinished } from 'vitest'
import { systemClock } from '../../../src/engine/system-clock.ts'
import { KafkaOutput } from '../../../src/kafka/publish/kafka-output.ts'
import { Outbox } from '../../../src/outbox/outbox.ts'
import type { Producer } from '../../../src/outbox/ports.ts'
import { PostgresLedger } from '../../../src/postgres/ledger/ledger.ts'
import { PostgresOutbox, sendOutput } from '../../../src/postgres/ledger/outbox.ts'
import { Pipeline } from '../../../src/postgres/pipeline.ts'
import { Pool } from '../../../src/postgres/pool.ts'
import { commitAfter, randomPart } from '../../../src/state/commit-id.ts'
import { Span } from '../../../src/state/span.ts'
import { eventually } from '../../support/eventually.ts'
import { endOffsets } from '../../support/kafka-admin.ts'
import { createTopic, type TopicOptions } from '../../support/kafka-topic.ts'
import { freshDatabase, sharedBrokers } from '../../support/shared-servers.ts'
import { uniqueName } from '../../support/unique-name.ts'
import { openLog, Reading } from '../reading.ts'

export const TASK = '0-0'

/** Stands between a publisher and Kafka. `send` makes the real transaction. */
export type Gate = (send: () => Promise<void>, outputs: Buffer[]) => Promise<void>

/** One task's outbox on real servers, with no engine: the test makes the claims and the commits. */
export async function outboxRig(options: TopicOptions = {}, brokers = sharedBrokers(), settings = {}) {
  const application = uniqueName()
  const topic = await createTopic(brokers, options)
  const database = new Pool({ url: await freshDatabase() }, 2)
  const kafka = new KafkaOutput({ brokers, clientId: 'test', ...settings }, application)
  const ledger = new PostgresLedger(application, database)
  const store = new PostgresOutbox(application, database)
  onTestFinished(async () => {
    kafka.close()
    await database.close()
  })
  await ledger.prepare([])
  await database.query(
    `insert into millrace.tasks (application, stage, partition, commit_id, revision, positions, state_id)
      values ($1, 0, 0, '0.0', 1, '{}', '0.0')`,
    [application],
  )

  async function claim({ gate = ((send) => send()) as Gate, limitBytes = 2 ** 26 } = {}) {
    let row = (await ledger.claim(TASK, 1, randomPart(Math.random())))!
    const counts = { producers: 0, transactions: 0, reads: 0 }
    const errors = []
    const log = {
      destination: (name) => kafka.destination(name),
      ensureInternal: (name, partitions) => kafka.ensureInternal(name, partitions),
      purge: (name, offsets) => kafka.purge(name, offsets),
      async producer(task): Promise<Producer> {
        const producer = await kafka.producer(task)
        counts.producers++
        const publish = (outputs, marker) => {
          if (outputs.length === 0) return producer.publish(outputs, marker)
          counts.transactions++
          return gate(() => producer.publish(outputs, marker), outputs)
        }
        return { marker: producer.marker, publish, close: () => producer.close() }
      },
    }
    const counted = new PostgresOutbox(application, database)
    counted.read = (stretch) => {
      counts.reads++
      return store.read(stretch)
    }
    const outbox = new Outbox({ store: counted, log, clock: systemClock, limitBytes })
    const to = await outbox.destination(topic)
    const publisher = outbox.publisher(TASK, row.commit, {
      changed() {},
      failed: (error) => errors.push(error),
    })
    onTestFinished(() => publisher.close())

    async function commit(values: (string | Buffer)[], partition = 0) {
      const buffer = outbox.buffer()
      for (const value of values)
        buffer.stage(to, partition, null, new Span(Buffer.from(value)), Date.now(), [])
      buffer.keep()
      const output = buffer.drain()!
      row = { ...row, commit: commitAfter(row.commit, randomPart(Math.random())) }
      await database.transaction(async (transaction) => {
        const pipeline = new Pipeline(transaction)
        pipeline.send({ text: 'update millrace.tasks set commit_id = $1', parameters: [row.commit] })
        sendOutput(pipeline, application, [{ row, output }])
        await pipeline.drain()
      })
      publisher.confirmed(row.commit, output)
      return row.commit
    }
    const drained = () =>
      eventually(() => {
        if (!publisher.isDrained) throw errors.at(-1) ?? new Error('not drained')
      })
    const failed = (code: string) => eventually(() => errors.find((error) => error.code === code) ?? false)
    return { outbox, publisher, commit, drained, failed, errors, counts }
  }

  async function read(partition = 0) {
    const { log } = openLog(brokers)
    // A commit is confirmed before its markers have reached the partitions. A new epoch waits for them.
    await kafka.producer(TASK)
    const end = (await endOffsets(brokers, topic))[partition]!
    return (await new Reading(log, await log.describe(topic), { partition }).reach(end)).values
  }

  return { application, topic, brokers, database, kafka, ledger, store, claim, read }
}

/** A gate that holds the first transaction, before or after it is made, until it is opened. */
export function holdFirst(when: 'before' | 'after') {
  const reached = Promise.withResolvers<void>()
  const opened = Promise.withResolvers<void>()
  const gate: Gate = async (send) => {
    if (when === 'after') await send()
    reached.resolve()
    await opened.promise
    if (when === 'before') await send()
  }
  return { gate, reached: reached.promise, open: opened.resolve }
}
