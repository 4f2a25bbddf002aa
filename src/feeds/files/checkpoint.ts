import type { Unit } from '../../engine/ports/feed.ts'
import type { Mark } from '../reader/trail.ts'

/** What is known of the last file of one name. */
export interface Checkpoint {
  /** Of the file that the mark is in. */
  stamp: string
  mark: Mark
  /** A `broken` file cannot be read past its mark. */
  status: 'reading' | 'read' | 'broken'
  /** Which file and why, so that it makes one dead letter however often it is tried. */
  fault?: string
  /** A last row with no line end that is being held back, one byte to a character. */
  held?: string | undefined
}

/** Whether the feed has seen rows of the file that it has not sent. */
export function isHalfRead({ status, held }: Checkpoint): boolean {
  return status === 'reading' || held !== undefined
}

/** No file's name has a slash. */
const CLAIMED = '/claimed'

export function checkpointOf(unit: Unit, name: string): Checkpoint | undefined {
  return (unit.get(name) as Checkpoint | null) ?? undefined
}

export function putCheckpoint(unit: Unit, name: string, checkpoint: Checkpoint | null): void {
  unit.put(name, checkpoint)
}

/** The files that the feed last set out to read. */
export function claimedBy(unit: Unit): string[] {
  return (unit.get(CLAIMED) as string[] | null) ?? []
}

export function putClaimed(unit: Unit, names: string[]): void {
  unit.put(CLAIMED, names)
}
