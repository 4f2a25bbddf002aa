import { readdirSync, rmSync } from 'node:fs'
import { open, rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { Logger } from '../../engine/ports/logger.ts'
import { MillraceError, messageOf } from '../../error.ts'
import type { TaskId } from '../../plan/task-id.ts'
import type { Disk, Disks } from '../disk.ts'
import { GatheringDisk } from '../gathering-disk.ts'
import { audit } from './audit.ts'
import { LmdbDisk } from './lmdb-disk.ts'
import { SlotLock } from './slot-lock.ts'
import { currentBoot, readSlotRecord, writeSlotRecord } from './slot-record.ts'

/** A worker's own folder, `<state dir>/<application>/<slot>/`. Nothing in it is opened before it is trusted. */
export class Slot implements Disks {
  readonly instanceId: string
  readonly #parent: string
  readonly #logger: Logger
  readonly #closing = new AbortController()
  /** The tasks that have a folder here. Each promise resolves once that folder is sound or gone. */
  readonly #audits = new Map<TaskId, Promise<void>>()
  #lock: SlotLock

  constructor(stateDir: string, application: string, logger: Logger) {
    this.#parent = join(stateDir, application)
    this.#logger = logger
    try {
      this.#lock = SlotLock.acquire(this.#parent, false)
      const { instanceId, unsyncedIn } = readSlotRecord(this.folder)
      this.instanceId = instanceId
      const found = readdirSync(this.folder).filter((name) => /^\d+-\d+$/.test(name)) as TaskId[]
      if (unsyncedIn === null || unsyncedIn === currentBoot()) this.#audit(found)
      else for (const task of found) this.#discard(task, 'may have lost writes in a reboot')
      this.#record(currentBoot())
    } catch (error) {
      const message = `cannot keep state in ${stateDir}: ${messageOf(error)}. Set --state-dir to a writable folder`
      throw new MillraceError('STATE_DIR', message)
    }
  }

  get folder(): string {
    return this.#lock.folder
  }

  /** Where a file or folder of this name belongs. If the slot has been deleted, that is in a new one. */
  pathOf(name: string): string {
    if (!this.#lock.isHeld()) {
      const lost = this.#lock
      this.#lock = SlotLock.acquire(this.#parent, true)
      lost.release()
      this.#audits.clear()
      this.#record(currentBoot())
      this.#logger.warn({ folder: this.folder }, 'the state folder was deleted, so a new one is in use')
    }
    return join(this.folder, name)
  }

  tasks(): TaskId[] {
    return [...this.#audits.keys()]
  }

  async open(task: TaskId): Promise<Disk> {
    await this.#audits.get(task)
    this.#audits.set(task, Promise.resolve())
    return new GatheringDisk(new LmdbDisk(this.pathOf(task)))
  }

  async remove(task: TaskId): Promise<void> {
    await this.#audits.get(task)
    this.#audits.delete(task)
    await rm(this.pathOf(task), { recursive: true, force: true })
  }

  /** Syncs the state, so that it outlasts a reboot, and frees the slot. Every disk must be closed. */
  async close(): Promise<void> {
    this.#closing.abort()
    try {
      if (!this.#lock.isHeld()) return
      for (const task of this.tasks()) {
        const file = await open(join(this.pathOf(task), 'data.mdb'), 'r+')
        await file.sync().finally(() => file.close())
      }
      this.#record(null)
    } catch (error) {
      this.#logger.warn({}, `state was not synced, so a reboot will cost a restore: ${messageOf(error)}`)
    } finally {
      this.#lock.release()
    }
  }

  #audit(tasks: TaskId[]): void {
    const verdicts = audit(
      tasks.map((task) => this.pathOf(task)),
      this.#closing.signal,
    )
    for (const [index, task] of tasks.entries()) {
      const done = verdicts[index]!.then((sound) => (sound ? undefined : this.#discard(task, 'is damaged')))
      // Only a task that opens this folder needs to hear of a failure.
      done.catch(() => {})
      this.#audits.set(task, done)
    }
  }

  #discard(task: TaskId, why: string): void {
    this.#logger.warn({ task }, `local state ${why}, and will be rebuilt from Postgres`)
    this.#audits.delete(task)
    rmSync(this.pathOf(task), { recursive: true, force: true })
  }

  #record(unsyncedIn: string | null): void {
    writeSlotRecord(this.folder, { instanceId: this.instanceId, unsyncedIn })
  }
}
