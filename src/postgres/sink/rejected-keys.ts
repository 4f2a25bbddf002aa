import { EntryReader } from '../../state/entries.ts'
import { hashSpan, type Span } from '../../state/span.ts'
import type { Sql } from '../sql.ts'
import type { Commit } from './postgres-sink.ts'
import { entryOf, hasVersion, type Row } from './row.ts'

/** With more keys than this, every key that is written is looked for on the server. */
const MOST_KEYS = 200_000
/** Stored hashes depend on it. */
const SEED = 0

const OPEN = 'application = $1 and row_table = $2 and row_hash is not null and not overtaken'

const READ = `select coalesce(json_agg(row_hash), '[]') as hashes
  from (select row_hash from millrace.dead_letters where ${OPEN} limit ${MOST_KEYS + 1}) as open`

const OVERTAKE = `update millrace.dead_letters set overtaken = true
  from json_to_recordset($3) as written(hash integer, key text, "replayOf" bigint)
  where ${OPEN} and row_hash = written.hash and row_key = decode(written.key, 'hex')
    and (coalesce(replay_of, id) < "replayOf") is not false`

interface Written {
  hash: number
  key: string
  /** A replayed row is newer only than the dead letters before its own. */
  replayOf: number | undefined
}

/**
 * The keys of a table's rejected rows that have no version. Writing such a key marks its dead letters as
 * overtaken, since a replay would put an older row over the newer. While there are none, this costs nothing.
 */
export class RejectedKeys {
  readonly #table: string
  readonly #isVersioned: boolean
  readonly #hashes = new Set<number>()

  constructor(table: string, isVersioned: boolean) {
    this.#isVersioned = isVersioned
    this.#table = table
  }

  /** For each task that opens, since its last owner may have had rows rejected. */
  async load(sql: Sql, application: string): Promise<void> {
    const { rows } = await sql.query<{ hashes: number[] }>(READ, [application, this.#table])
    for (const hash of rows[0]!.hashes) this.#add(hash)
  }

  /** For runs of merged rows, all of which are written. */
  wroteRuns(commit: Commit, runs: Buffer[]): void {
    if (this.#hashes.size === 0) return
    const written: Written[] = []
    for (const run of runs) {
      for (const reader = new EntryReader(run); reader.next(); ) this.#note(written, reader.key, undefined)
    }
    this.#send(commit, written)
  }

  /** For rows in their order, once each has its `outcome`. Fills in the dead letters of those that were rejected. */
  settled(commit: Commit, rows: Row[], areAllWritten: boolean): void {
    if (areAllWritten && this.#hashes.size === 0) return
    const written: Written[] = []
    const rejected = new Map<string, NonNullable<Commit['rejected'][number]['row']>[]>()
    for (const row of rows) {
      const { outcome } = row
      if (typeof outcome === 'object' && this.#isVersioned && hasVersion(row)) continue
      const { key } = entryOf(row)
      if (typeof outcome === 'object') {
        const hex = hexOf(key)
        outcome.row = {
          table: this.#table,
          hash: hashSpan(key, SEED),
          key: Buffer.from(hex, 'hex'),
          isOvertaken: false,
        }
        this.#add(outcome.row.hash)
        if (!rejected.has(hex)) rejected.set(hex, [])
        rejected.get(hex)!.push(outcome.row)
      } else if ((areAllWritten || outcome === 'written') && this.#note(written, key, row.origin?.replayOf)) {
        for (const earlier of rejected.get(written.at(-1)!.key)?.splice(0) ?? []) earlier.isOvertaken = true
      }
    }
    this.#send(commit, written)
  }

  #add(hash: number): void {
    if (this.#hashes.size <= MOST_KEYS) this.#hashes.add(hash)
  }

  #note(written: Written[], key: Span, replayOf: number | undefined): boolean {
    const hash = hashSpan(key, SEED)
    if (!this.#hashes.has(hash) && this.#hashes.size <= MOST_KEYS) return false
    written.push({ hash, key: hexOf(key), replayOf })
    return true
  }

  #send({ pipeline, application }: Commit, written: Written[]): void {
    if (written.length === 0) return
    pipeline.send({ text: OVERTAKE, parameters: [application, this.#table, JSON.stringify(written)] })
  }
}

function hexOf({ bytes, start, end }: Span): string {
  return bytes.toString('hex', start, end)
}
