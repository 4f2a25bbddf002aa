import { closeSync, fstatSync, mkdirSync, openSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { tryLock } from 'fs-native-extensions'

/** Holds one numbered folder for this process. The system frees it however the process ends. */
export class SlotLock {
  readonly folder: string
  readonly #descriptor: number

  private constructor(folder: string, descriptor: number) {
    this.folder = folder
    this.#descriptor = descriptor
  }

  /** Locks the lowest slot that is free. With `unused`, it passes over those that exist. */
  static acquire(parent: string, unused: boolean): SlotLock {
    for (let slot = 0; ; slot++) {
      const folder = join(parent, String(slot))
      const created = mkdirSync(folder, { recursive: true, mode: 0o700 }) !== undefined
      if (unused && !created) continue
      const descriptor = openSync(join(folder, 'lock'), 'a')
      if (tryLock(descriptor)) return new SlotLock(folder, descriptor)
      closeSync(descriptor)
    }
  }

  /** False once the folder has been deleted, since another worker may then make and lock it anew. */
  isHeld(): boolean {
    const file = statSync(join(this.folder, 'lock'), { throwIfNoEntry: false })
    return file?.ino === fstatSync(this.#descriptor).ino
  }

  release(): void {
    closeSync(this.#descriptor)
  }
}
