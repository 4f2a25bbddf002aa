import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { LmdbDisk } from '../../src/state/lmdb/lmdb-disk.ts'

export const MARKER = { at: '1.a', reach: '1.a' } as const

/** Runs `use` on an empty disk, and deletes it afterwards. */
export async function withFreshDisk(use) {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-disk-'))
  const disk = new LmdbDisk(folder)
  try {
    await use(disk, folder)
  } finally {
    await disk.close()
    rmSync(folder, { recursive: true })
  }
}
