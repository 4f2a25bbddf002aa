import type { RowBuffer, Sink } from '../../engine/ports/sink.ts'
import { Decimal, isDecimal } from '../../formats/decimal.ts'
import { isInstant } from '../../formats/instant.ts'
import { copyOf } from '../copy.ts'
import { type Row, type Write, WriteBuffer } from './write-buffer.ts'

/** A table that takes any columns with any values. */
export class MemoryTable implements Sink {
  readonly #inserted: Row[] = []
  readonly #upserted = new Map<string, Row>()
  /** The versions that deletes have left. */
  readonly #deletedAt = new Map<string, unknown>()

  /** Upserted rows in key order, and then inserted rows in the order of their commits. */
  get rows(): Row[] {
    const keys = [...this.#upserted.keys()].sort()
    return copyOf([...keys.map((key) => this.#upserted.get(key)!), ...this.#inserted])
  }

  buffer(): RowBuffer {
    return new WriteBuffer()
  }

  write({ key, row, versionColumn, version }: Write): void {
    if (key === undefined) {
      this.#inserted.push(row!)
      return
    }
    const stored = this.#upserted.get(key)
    const latest = versionColumn && (stored?.[versionColumn] ?? this.#deletedAt.get(key))
    if (row !== null) {
      if (latest == null || isNewer(row[versionColumn!], latest))
        this.#upserted.set(key, { ...stored, ...row })
    } else if (latest == null || version === undefined || !isNewer(latest, version)) {
      this.#upserted.delete(key)
      this.#deletedAt.set(key, version ?? latest)
    }
  }
}

function isNewer(version: unknown, than: unknown): boolean {
  const [a, b] = [version, than].map(magnitudeOf)
  return a && b ? a.greaterThan(b) : String(version) > String(than)
}

/** With no column type to go by, text is a number if it looks like one. */
function magnitudeOf(version: unknown): Decimal | undefined {
  if (version instanceof Date) return new Decimal(`${version.getTime()}e3`)
  if (isInstant(version)) return new Decimal(String(version.epochMicros))
  const isNumber = isDecimal(version) || /^-?\d+(\.\d+)?(e[+-]?\d+)?$/.test(String(version))
  return isNumber ? new Decimal(String(version)) : undefined
}
