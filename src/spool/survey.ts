import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { FirstSpooled } from '../engine/input-changes.ts'
import type { Position } from '../engine/ports/ledger.ts'
import type { SpoolKey } from './key.ts'
import { folderName, listPartitions, listSlots, type PartitionName, SPOOL_FOLDER } from './layout.ts'
import { isSameTopic, isUnacked, type Run, type TopicId } from './runs.ts'
import { checkKey, type PartitionScan, type PartitionScanOptions, scanPartition } from './scan-partition.ts'
import { unreadable } from './unreadable.ts'

const LOOK_AGAIN_MS = 100
const LOOKS = 5

/** The offsets in `[from, next)` of one topic. */
export interface HeldRange extends TopicId {
  from: number
  next: number
}

/** One partition's spool in one slot. */
export interface SpoolReport extends PartitionName {
  slot: number
  segments: number
  bytes: number
  /** The ack pointer. */
  acked: number | null
  /** What it holds beyond the pointer. */
  ranges: HeldRange[]
  /** When the first of that was spooled. */
  oldest: Date | null
  encrypted: boolean
  problems: string[]
}

export interface SurveyOptions {
  /** Checks every byte. With a key, this decrypts too, and throws if the key is the wrong one. */
  verify: boolean
  key?: SpoolKey | undefined
}

/** Reads the spools of all of an application's slots. It takes no lock and changes nothing. */
export function survey(applicationFolder: string, options: SurveyOptions): Promise<SpoolReport[]> {
  return Array.fromAsync(reportsIn(applicationFolder, options)).catch(unreadable)
}

async function* reportsIn(
  applicationFolder: string,
  { verify, key }: SurveyOptions,
): AsyncGenerator<SpoolReport> {
  for (const slot of await listSlots(applicationFolder)) {
    const spoolFolder = join(applicationFolder, String(slot), SPOOL_FOLDER)
    for (const name of await listPartitions(spoolFolder)) {
      const folder = join(spoolFolder, folderName(name))
      const scan = await settledScan(folder, { ...name, verify, key })
      if (key) checkKey(folder, scan, key)
      const { confirmed, segments, problems } = scan
      const unacked = segments.flatMap(({ runs }) => runs).filter((run) => isUnacked(run, confirmed))
      unacked.sort((a, b) => a.from - b.from)
      yield {
        slot,
        ...name,
        segments: segments.length,
        bytes: segments.reduce((sum, { bytes }) => sum + bytes, 0),
        acked: confirmed?.offset ?? null,
        ranges: rangesOf(unacked, confirmed),
        oldest: unacked[0] ? new Date(unacked[0].spooledAt) : null,
        encrypted: unacked.some(({ keyId }) => keyId !== null),
        problems,
      }
    }
  }
}

/** What the spools of an application's slots can still serve of a topic, with every byte checked. */
export async function firstSpooledIn(applicationFolder: string, topic: string): Promise<FirstSpooled> {
  const reports = await survey(applicationFolder, { verify: true })
  return (partition, position) => {
    const starts = reports
      .filter((report) => report.topic === topic && report.partition === partition)
      .flatMap(({ ranges }) => ranges)
      .filter((range) => isSameTopic(range, position) && range.next > position.offset)
      .map(({ from }) => Math.max(from, position.offset))
    return starts.sort((a, b) => a - b)[0]
  }
}

/** A running worker's append looks like a torn tail, and its deletion like a loss. Only damage stays as it is. */
async function settledScan(folder: string, options: PartitionScanOptions): Promise<PartitionScan> {
  let scan = await scanPartition(folder, options)
  for (let look = 1; look < LOOKS && scan.problems.length > 0; look++) {
    await sleep(LOOK_AGAIN_MS)
    const before = scan.problems
    scan = await scanPartition(folder, options)
    const lasting = scan.problems.filter((problem) => before.includes(problem))
    if (lasting.length === scan.problems.length || look === LOOKS - 1) return { ...scan, problems: lasting }
  }
  return scan
}

function rangesOf(runs: Run[], confirmed: Position | undefined): HeldRange[] {
  const ranges: HeldRange[] = []
  for (const run of runs) {
    const { cluster, id, from, next } = run
    const last = ranges.findLast((range) => isSameTopic(range, run))
    const acked = confirmed && isSameTopic(run, confirmed) ? confirmed.offset : 0
    if (last && from <= last.next) last.next = Math.max(last.next, next)
    else ranges.push({ cluster, id, from: Math.max(from, acked), next })
  }
  return ranges
}
