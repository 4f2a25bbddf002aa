import type { FilesFeed } from '../../dsl/feeds/files.ts'
import type { FeedHost, Unit } from '../../engine/ports/feed.ts'
import type { Header } from '../../engine/ports/log.ts'
import { MillraceError } from '../../error.ts'
import { Span } from '../../state/span.ts'
import type { Entry, Folder } from '../places/place.ts'
import { Malformed } from '../reader/malformed.ts'
import type { ReadOptions } from '../reader/options.ts'
import { readRows } from '../reader/read-rows.ts'
import { type Piece, type Problem, READ_STEP, type Row, reasonIn } from '../reader/row.ts'
import { Different, Trail } from '../reader/trail.ts'
import { problemOf, timestampOf } from '../record.ts'
import { type Checkpoint, checkpointOf, isHalfRead, putCheckpoint } from './checkpoint.ts'

const RECORD_MIB = 16
const CUT: Problem = {
  code: 'ROW_CUT',
  reason:
    'the file was read while it ended inside this row, so a record may have been made of the part that is kept here. ' +
    'The whole row has now been read. Raise "settleLastRow", or set "marker"',
}

const HELD =
  'Its last row had no line end and was being held back, and is kept here. ' +
  'If this sender never leaves a file unfinished, lower "settleLastRow"'

type Connected = <T>(use: (folder: Folder) => Promise<T>) => Promise<T>

/** The file is no longer the one that was listed, so it must settle again. */
class Changed extends Error {}

/** Reads one file from its checkpoint on. Each batch of rows is one unit, with the checkpoint after it. */
export class FileLoad {
  readonly #feed: FilesFeed
  readonly #host: FeedHost
  readonly #entry: Entry
  readonly #wholeAt: number
  readonly #connected: Connected
  readonly #headers: Header[]
  readonly #value = new Span()

  /** From `wholeAt` on, a last row with no line end counts as whole. */
  constructor(feed: FilesFeed, host: FeedHost, entry: Entry, wholeAt: number, connected: Connected) {
    this.#wholeAt = wholeAt
    this.#connected = connected
    this.#feed = feed
    this.#host = host
    this.#entry = entry
    this.#headers = [{ key: 'file', value: Buffer.from(entry.name) }]
  }

  /** Says how it ended. Throws if the place fails. */
  async run(): Promise<'read' | 'broken' | 'changed'> {
    const earlier = await this.#host.run((unit) => checkpointOf(unit, this.#entry.name))
    try {
      await this.#connected((folder) => this.#read(folder, earlier)).catch(async (error) => {
        if (!(error instanceof Different)) throw error
        await this.#startAnew(earlier!)
        await this.#connected((folder) => this.#read(folder, undefined))
      })
      return 'read'
    } catch (error) {
      if (error instanceof Changed) return 'changed'
      if (!(error instanceof Malformed)) throw error
      await this.#setAside(error)
      return 'broken'
    }
  }

  async #read(folder: Folder, earlier: Checkpoint | undefined): Promise<void> {
    const host = this.#host
    const { name, stamp } = this.#entry
    const { reading, value } = this.#feed
    const options: ReadOptions = {
      ...reading,
      schema: value.schema,
      recordMib: RECORD_MIB,
      spell,
      beforeOpenEnd: (last) => this.#holdBack(last, folder),
    }
    const trail = new Trail(earlier?.mark, earlier?.stamp === stamp)
    let count = 0
    for await (const rows of readRows(name, this.#bytes(folder), options, trail)) {
      const { mark } = trail
      const cut = count === 0 ? trail.cut : undefined
      await host.eased()
      await host.run((unit) => {
        const now = Math.floor(host.clock.now())
        if (count === 0) this.#accountForHeld(unit, rows[0])
        if (cut) this.#refuse(unit, cut, CUT)
        for (const row of rows) this.#send(unit, row, now)
        putCheckpoint(unit, name, { stamp, mark, status: 'reading' })
      })
      count += rows.length
    }
    await host.run((unit) => {
      this.#accountForHeld(unit, undefined)
      putCheckpoint(unit, name, { stamp, mark: trail.mark, status: 'read' })
    })
    host.logger.info({ file: name, rows: trail.mark.rows, newRows: count }, 'a file has been read')
  }

  /** Fails rather than ends if the file has changed, since its end may then be half a row. */
  async *#bytes(folder: Folder): AsyncIterable<Buffer> {
    const { name, size } = this.#entry
    await this.#requireUnchanged(folder)
    let read = 0
    for await (const chunk of folder.read(name)) {
      read += chunk.length
      yield chunk
    }
    await this.#requireUnchanged(folder)
    if (read !== size) throw new Error(`${read} bytes came of the ${size} that ${JSON.stringify(name)} has`)
  }

  /** A stalled upload looks like a finished file. Later files wait too, so that none overtakes the row. */
  async #holdBack(last: Piece[], folder: Folder): Promise<void> {
    const host = this.#host
    const { name, stamp } = this.#entry
    const left = (): number => Math.ceil(this.#wholeAt - host.clock.now())
    if (left() <= 0) return
    folder.close()
    const held = last.map(({ raw }) => raw).join('\n')
    await host.run((unit) => {
      this.#accountForHeld(unit, last[0])
      const known = checkpointOf(unit, name) ?? { stamp, mark: new Trail().mark, status: 'reading' }
      putCheckpoint(unit, name, { ...known, held })
    })
    host.logger.info(
      { file: name, line: last[0]!.line, waitMs: left() },
      "a file's last row has no line end, so it is held back for settleLastRow in case the upload goes on",
    )
    do {
      await host.sleep(Math.min(left(), this.#feed.everyMs))
      await host.eased()
      await this.#connected((again) => this.#requireUnchanged(again))
    } while (left() > 0)
  }

  /** A row that was held back is lost unless the file's next row is that one, or has grown from it. */
  #accountForHeld(unit: Unit, next: Piece | undefined): void {
    const { name } = this.#entry
    const known = checkpointOf(unit, name)
    const firstLine = known?.held?.split('\n', 1)[0]
    if (firstLine !== undefined && !next?.raw.startsWith(firstLine))
      refuseRest(unit, name, known!, 'replaced')
  }

  async #requireUnchanged(folder: Folder): Promise<void> {
    const { name, stamp } = this.#entry
    if ((await folder.stat(name))?.stamp !== stamp) throw new Changed()
  }

  #send(unit: Unit, row: Row, now: number): void {
    const { value, key, time } = this.#feed
    const { name } = this.#entry
    const { bytes, start, end } = row
    let { problem } = row
    try {
      if (problem === undefined) {
        const decoded = value.decode(bytes, start, end)
        const timestamp = time ? timestampOf(time(decoded, name)) : now
        unit.send(
          this.#value.set(bytes, start, end),
          key ? key(decoded, name) : null,
          timestamp,
          this.#headers,
        )
        return
      }
    } catch (error) {
      problem = problemOf(error)
    }
    this.#refuse(unit, row, problem)
  }

  #refuse(unit: Unit, { line, raw }: Piece, { code, reason }: Problem): void {
    unit.refuse({
      step: READ_STEP,
      offset: line,
      value: Buffer.from(raw, 'latin1'),
      code,
      reason: reasonIn(this.#entry.name, line, reason),
    })
  }

  #startAnew(earlier: Checkpoint): Promise<void> {
    const { name } = this.#entry
    return this.#host.run((unit) => {
      if (isHalfRead(earlier)) refuseRest(unit, name, earlier, 'replaced')
      putCheckpoint(unit, name, null)
    })
  }

  async #setAside(error: Malformed): Promise<void> {
    const host = this.#host
    const { name, stamp } = this.#entry
    const reason = error.in(name)
    if (host.isTrial) throw new MillraceError('FILE_UNREADABLE', reason)
    host.logger.error(
      { file: name, line: error.line, code: 'FILE_UNREADABLE' },
      `a file is set aside until it changes or the worker restarts: ${error.message}`,
    )
    const fault = `${stamp} ${reason}`
    await host.run((unit) => {
      const known = checkpointOf(unit, name)
      if (known?.fault === fault) return
      unit.refuse({ step: READ_STEP, offset: error.line ?? 0, value: null, code: 'FILE_UNREADABLE', reason })
      // The mark stays with its own stamp, since this file may not have been compared with it yet.
      const place = known ?? { stamp, mark: new Trail().mark }
      putCheckpoint(unit, name, { ...place, status: 'broken', fault })
    })
  }
}

/** Accounts for the rows that will never be read. */
export function refuseRest(
  unit: Unit,
  name: string,
  { mark, held }: Checkpoint,
  fate: 'replaced' | 'removed',
): void {
  const reason = `${name} was ${fate} before it had been read to its end. Its first ${mark.rows} rows were read`
  unit.refuse({
    step: READ_STEP,
    offset: 0,
    value: held === undefined ? null : Buffer.from(held, 'latin1'),
    code: 'FILE_GONE',
    reason: held === undefined ? reason : `${reason}. ${HELD}`,
  })
}

function spell(option: string, value: string): string {
  return option === 'columns' ? "columns: ['a', 'b']" : `${option}: '${value}'`
}
