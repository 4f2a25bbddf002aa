import { hostname } from 'node:os'
import { basename } from 'node:path'
import type { Identity } from './report.ts'

export function identityOf(slot: { instanceId: string; folder: string }, address: string | null): Identity {
  const number = Number(basename(slot.folder))
  return {
    id: slot.instanceId,
    host: hostname(),
    pid: process.pid,
    slot: number,
    address,
    startedAt: Date.now(),
  }
}
