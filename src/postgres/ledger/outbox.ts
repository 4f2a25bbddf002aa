import type { TaskRow } from '../../engine/ports/ledger.ts'
import type { Output } from '../../engine/ports/output.ts'
import type { OutboxStore, StoredOutput, Stretch, Survey } from '../../outbox/ports.ts'
import { parseTaskId, type TaskId } from '../../plan/task-id.ts'
import { NO_COMMIT, sequenceOf } from '../../state/commit-id.ts'
import { Pipeline } from '../pipeline.ts'
import { explain } from '../server-error.ts'
import type { Database, Parameter, Sql } from '../sql.ts'
import { ownInsert, WIRES } from './own-rows.ts'
import { OF_TASK, taskKey } from './task-rows.ts'
import { transactionSettings } from './transaction-settings.ts'

const { text, integer, bytes } = WIRES
const insertOutputs = ownInsert('outbox', {
  stage: integer,
  partition: integer,
  seq: integer,
  commit_id: text,
  records: integer,
  batches: bytes,
})

/** Sends the batches' Kafka output. */
export function sendOutput(
  pipeline: Pipeline,
  application: string,
  batches: { row: TaskRow; output?: Output | undefined }[],
): void {
  const rows = batches.flatMap(({ row: { task, commit }, output }) => {
    const { stage, partition } = parseTaskId(task)
    return output ? [[stage, partition, sequenceOf(commit), commit, output.records, output.encoded]] : []
  })
  if (rows.length > 0) pipeline.send(insertOutputs(application, rows))
}

/** The sequence number of the first commit in the outbox of each task that has one. */
export async function readUnpublished(
  sql: Sql,
  application: string,
): Promise<{ task: TaskId; seq: number }[]> {
  const select = `select stage || '-' || partition as task, min(seq) as seq from millrace.outbox
    where application = $1 group by stage, partition`
  return (await sql.query<{ task: TaskId; seq: number }>(select, [application])).rows
}

// One statement, so that all of it is from one moment.
const SURVEY = `select commit_id as commit, claim_seq as claimed,
  coalesce(standing, 'new') as standing, coalesce(removed_id, '${NO_COMMIT}') as removed,
  (select coalesce(json_agg(json_build_object('commit', commit_id, 'bytes', octet_length(batches)) order by seq), '[]')
    from millrace.outbox where ${OF_TASK}) as waiting
from millrace.tasks left join millrace.outbox_marks using (application, stage, partition) where ${OF_TASK}`

/** What a task that has no row looks like. No publisher takes it for its own. */
const NO_TASK: Survey = {
  commit: NO_COMMIT,
  claimed: Infinity,
  standing: 'new',
  removed: NO_COMMIT,
  waiting: [],
}

const READ = `select commit_id as commit, batches as encoded from millrace.outbox
  where ${OF_TASK} and seq between $4 and $5 order by seq`

// The mark moves only with the row that it names, so of two removals that race, the later cannot move it back.
const REMOVE = `with asked as (
  select asked.*, coalesce((select split_part(removed_id, '.', 1)::bigint + 1 from millrace.outbox_marks
    where application = $1 and stage = asked.stage and partition = asked.partition), 0) as first
  from json_to_recordset($2) as asked(stage integer, partition integer, last bigint, id text)
  where id = (select commit_id from millrace.outbox
    where application = $1 and stage = asked.stage and partition = asked.partition and seq = last)
), removed as (
  delete from millrace.outbox where ctid = any (array(
    select found.ctid from asked, lateral (select ctid from millrace.outbox
      where application = $1 and stage = asked.stage and partition = asked.partition and seq between first and last
      offset 0) as found))
  returning stage, partition, commit_id as id
)
update millrace.outbox_marks as marks set removed_id = id from removed join asked using (stage, partition, id)
where application = $1 and marks.stage = asked.stage and marks.partition = asked.partition`

// The table is all but empty when it is analysed, and a plan that scans it would read every dead row.
const BY_INDEX = "set_config('enable_seqscan', 'off', true)"

// A halted task tries again and again, and an operator may have accepted since its last survey.
const SET_STANDING = `insert into millrace.outbox_marks (application, stage, partition, removed_id, standing)
  values ($1, $2, $3, '${NO_COMMIT}', $4) on conflict (application, stage, partition) do update set standing = $4
  where $4 = 'sound' or outbox_marks.standing <> 'waived'`

/** One application's rows in `millrace.outbox`. */
export class PostgresOutbox implements OutboxStore {
  readonly #application: string
  readonly #database: Database

  constructor(application: string, database: Database) {
    this.#application = application
    this.#database = database
  }

  async survey(task: TaskId): Promise<Survey> {
    return (await this.#read<Survey>(SURVEY, taskKey(this.#application, task)))[0] ?? NO_TASK
  }

  read({ task, from, through }: Stretch): Promise<StoredOutput[]> {
    return this.#read(READ, [...taskKey(this.#application, task), from, sequenceOf(through)])
  }

  remove(stretches: Stretch[]): Promise<void> {
    const asked = stretches.map(({ task, through }) => ({
      ...parseTaskId(task),
      last: sequenceOf(through),
      id: through,
    }))
    return this.#write(REMOVE, [this.#application, JSON.stringify(asked)])
  }

  setStanding(task: TaskId, standing: 'sound' | 'disputed'): Promise<void> {
    return this.#write(SET_STANDING, [...taskKey(this.#application, task), standing])
  }

  async #read<Row>(select: string, parameters: Parameter[]): Promise<Row[]> {
    try {
      return (await this.#database.query<Row>(select, parameters)).rows
    } catch (error) {
      throw explain(error, 'read the outbox')
    }
  }

  async #write(statement: string, parameters: Parameter[]): Promise<void> {
    try {
      await this.#database.transaction(async (transaction) => {
        const pipeline = new Pipeline(transaction)
        pipeline.send({ text: `${transactionSettings('3s')}, ${BY_INDEX}` })
        pipeline.send({ text: statement, parameters })
        await pipeline.drain()
      })
    } catch (error) {
      throw explain(error, 'update the outbox')
    }
  }
}
