import { join } from 'node:path'
import type { Position } from '../engine/ports/ledger.ts'
import { MillraceError, messageOf } from '../error.ts'
import { readChecked } from './files.ts'
import { type SpoolKey, wrongKey } from './key.ts'
import { ifMissing, listSegments, POINTER_FILE, segmentName } from './layout.ts'
import { isUnacked } from './runs.ts'
import { type SegmentScan, scanSegment } from './scan-segment.ts'

/** What `ack.pointer` holds. */
export interface Pointer {
  /** Missing until the ledger has been heard from. */
  confirmed?: Position | undefined
  /** The segments that there are, so that the loss of one shows. */
  segments: number[]
}

/** What one partition's folder holds. */
export interface PartitionScan {
  confirmed: Position | undefined
  segments: SegmentScan[]
  /** The highest number that a segment has had, even one that cannot be read. */
  lastSegment: number
  /** A sentence for each thing that is wrong. */
  problems: string[]
}

export interface PartitionScanOptions {
  partition: number
  /** Without it, payloads are checked only in the last segment, which alone can be unsynced. */
  verify: boolean
  key: SpoolKey | undefined
}

/** Reads a partition's folder, and changes nothing. */
export async function scanPartition(folder: string, options: PartitionScanOptions): Promise<PartitionScan> {
  const pointer = await readChecked<Pointer>(join(folder, POINTER_FILE))
  const numbers = [...new Set([...(pointer?.segments ?? []), ...(await listSegments(folder))])]
  numbers.sort((a, b) => a - b)
  const lastSegment = numbers.at(-1) ?? 0
  const scan: PartitionScan = { confirmed: pointer?.confirmed, segments: [], lastSegment, problems: [] }
  if (pointer === undefined && numbers.length > 0) scan.problems.push(`${POINTER_FILE} is missing or damaged`)
  for (const segment of numbers) {
    const verify = options.verify || segment === lastSegment
    try {
      const path = join(folder, segmentName(segment))
      const found = await scanSegment(path, { ...options, segment, verify }).catch(ifMissing)
      if (found) scan.segments.push(found)
      scan.problems.push(...problemsOf(segment, found))
    } catch (error) {
      if (error instanceof MillraceError) throw new MillraceError(error.code, `${folder}: ${error.message}`)
      scan.problems.push(`${segmentName(segment)} cannot be read (${messageOf(error)})`)
    }
  }
  return scan
}

/** What is wrong with a segment, given its scan if it has a file. */
export function problemsOf(segment: number, scan: SegmentScan | undefined): string[] {
  const name = segmentName(segment)
  if (scan === undefined) return [`${name} is missing`]
  return scan.damage.map(({ start, end }) =>
    end === scan.bytes
      ? `${name} has a torn or damaged tail from byte ${start}`
      : `${name} is damaged from byte ${start} to ${end - 1}`,
  )
}

/** Throws unless `key` opens all that the ledger has yet to commit. */
export function checkKey(
  folder: string,
  { confirmed, segments }: PartitionScan,
  key: SpoolKey | undefined,
): void {
  const needed = segments.flatMap(({ runs }) => runs).filter((run) => isUnacked(run, confirmed))
  if (needed.some(({ keyId }) => keyId !== null && keyId !== key?.id)) throw wrongKey(folder, key)
}
