import { randomUUID } from 'node:crypto'
import { readFileSync, renameSync, writeFileSync } from 'node:fs'
import { uptime } from 'node:os'
import { join } from 'node:path'

/** What a slot remembers between workers. */
export interface SlotRecord {
  /** Its name in the consumer group. */
  instanceId: string
  /** The boot whose page cache may hold unsynced state, or `null` if all of it was synced. */
  unsyncedIn: string | null
}

export function currentBoot(): string {
  if (process.platform === 'linux') return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()
  // Where rounding makes one boot look like two, the cost is a rebuild.
  return String(Math.round((Date.now() / 1000 - uptime()) / 10))
}

/** A record that is missing or damaged vouches for nothing. */
export function readSlotRecord(folder: string): SlotRecord {
  try {
    const record: SlotRecord = JSON.parse(readFileSync(join(folder, 'slot.json'), 'utf8'))
    if (/^[\da-f-]{36}$/.test(record.instanceId)) return record
  } catch {}
  return { instanceId: randomUUID(), unsyncedIn: 'an unknown boot' }
}

export function writeSlotRecord(folder: string, record: SlotRecord): void {
  const file = join(folder, 'slot.json')
  writeFileSync(`${file}.new`, JSON.stringify(record), { flush: true })
  renameSync(`${file}.new`, file)
}
