import { onTestFinished } from 'vitest'
import { EmbeddedDatabase } from '../../../src/embedded/pglite.ts'
import { RowRejected, RowsFailed } from '../../../src/engine/ports/ledger.ts'
import { Trouble } from '../../../src/error.ts'
import { customSink, insert, upsert } from '../../../src/operators/sink.ts'
import { readAccounts, Tally } from '../../../src/postgres/ledger/accounts.ts'
import { migrate } from '../../../src/postgres/ledger/schema.ts'
import { Pipeline } from '../../../src/postgres/pipeline.ts'
import { Pool } from '../../../src/postgres/pool.ts'
import { Sinks } from '../../../src/postgres/sink/sinks.ts'
import { writeRows } from '../../../src/postgres/sink/write-rows.ts'
import { freshDatabase } from '../../support/shared-servers.ts'

const OPERATORS = { upsert, insert, sink: customSink }

/** The input of one task in one commit. A record is a key and a value, and may give its offset. */
export interface TaskInput {
  steps: object[]
  records: unknown[][]
}

/** Sinks on a real database, with no Kafka and no engine, so that a test decides where each commit falls. */
export async function sinkRig(schema: string, { embedded = false, statementMs = 30_000 } = {}) {
  const database = embedded ? await EmbeddedDatabase.open() : new Pool({ url: await freshDatabase() }, 6)
  onTestFinished(() => database.close())
  await migrate(database, 'test', [schema])
  const sinks = new Sinks(database, 'test')
  const opened = new Map()
  let tasks = 0

  async function seal({ steps, records }: TaskInput, isTraced: boolean, deadLetters: object[]) {
    if (!opened.has(steps)) opened.set(steps, await sinks.open(steps as never))
    const sinkOf = opened.get(steps)
    const buffers = new Map([...new Set(sinkOf.values())].map((sink) => [sink, sink.buffer()]))
    const context = {
      sink: (step) => (key, columns, guards) =>
        buffers.get(sinkOf.get(step)).stage(step, key, columns, guards),
    }
    const forwards = steps.map((step) => OPERATORS[step.kind](step, context))
    for (const [index, [key, value, offset = index]] of records.entries()) {
      const origin = { topic: 'input', partition: 0, offset }
      try {
        for (const [at, forward] of forwards.entries())
          if (!steps[at].only || steps[at].only(value)) forward(value, key, { ...origin, time: 0 })
        for (const buffer of buffers.values()) buffer.keep(isTraced ? origin : undefined)
      } catch (error) {
        if (error instanceof Trouble) throw error
        for (const buffer of buffers.values()) buffer.undo()
        deadLetters.push({ offset, code: error.code, reason: error.message })
      }
    }
    const rows = new Map([...buffers].map(([sink, buffer]) => [sink, buffer.drain()]))
    return { rows, deadLetters: [], replayed: [], suspects: new Set() }
  }

  /** Gives the dead letters. As the engine does, it runs a batch again traced. `hold` runs just before COMMIT. */
  async function commit(inputs: TaskInput[], { traced = false, hold = async () => {} } = {}) {
    const rejected = []
    const batches = []
    for (const input of inputs) batches.push(await seal(input, traced, rejected))
    try {
      await database.transaction(async (transaction) => {
        const [pipeline, tally] = [new Pipeline(transaction), new Tally()]
        const terms = { statementMs, recordAttempts: 2, vet() {} }
        await writeRows({ pipeline, application: 'test', terms, tally, rejected }, batches)
        await pipeline.drain()
        const accounts = tally.statement('test', `1-${tasks++}`)
        if (accounts) await pipeline.ask(accounts)
        await hold()
      })
    } catch (error) {
      if (traced || !(error instanceof RowRejected || error instanceof RowsFailed)) throw error
      return commit(inputs, { traced: true, hold })
    }
    return rejected.sort((a, b) => a.offset - b.offset)
  }

  return {
    database,
    commit,
    /** One commit of one task. */
    write: (step, records, options?) => {
      if (!Array.isArray(step) && !opened.has(step)) opened.set(step, [step])
      return commit([{ steps: Array.isArray(step) ? step : opened.get(step), records }], options)
    },
    rows: async (sql: string) => (await database.query<object>(sql)).rows.map(Object.values),
    accounts: () => readAccounts(database, 'test'),
  }
}
