import { constants } from 'node:fs'
import { lstat, mkdir, open, readdir, rename, unlink } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { Entry, Folder } from './place.ts'

/** Each read wakes another thread. With 128 KiB, that takes a twentieth of a load. */
export const CHUNK = 512 * 1024

/** A folder of this machine, or one that is mounted on it. */
export class LocalFolder implements Folder {
  readonly #path: string

  constructor(path: string) {
    this.#path = path
  }

  async list(isWanted: (name: string) => boolean): Promise<Entry[]> {
    const entries: Entry[] = []
    for (const name of (await readdir(this.#path)).filter(isWanted)) {
      const entry = await this.stat(name)
      if (entry) entries.push(entry)
    }
    return entries
  }

  async stat(name: string): Promise<Entry | undefined> {
    const stats = await lstat(join(this.#path, name)).catch((error) => {
      if (error.code !== 'ENOENT') throw error
    })
    if (!stats?.isFile()) return undefined
    // A writer can set the modification time, but not the change time.
    const { size, mtimeMs, ctimeMs } = stats
    return {
      name,
      size,
      modified: mtimeMs,
      stamp: `${size} ${mtimeMs} ${ctimeMs}`,
      quietMs: Date.now() - ctimeMs,
    }
  }

  async *read(name: string): AsyncIterable<Buffer> {
    const file = await open(join(this.#path, name), constants.O_RDONLY | constants.O_NOFOLLOW)
    yield* file.createReadStream({ highWaterMark: CHUNK })
  }

  remove(name: string): Promise<void> {
    return unlink(join(this.#path, name))
  }

  async move(name: string, to: { folder: string; name: string }): Promise<void> {
    const folder = resolve(this.#path, to.folder)
    await mkdir(folder, { recursive: true })
    await rename(join(this.#path, name), join(folder, to.name))
  }

  close(): void {}
}
