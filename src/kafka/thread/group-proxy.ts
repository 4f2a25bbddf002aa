import type { MessagePort } from 'node:worker_threads'
import type { Group, MirroredOffset, Offer } from '../../engine/ports/group.ts'
import type { TaskId } from '../../plan/task-id.ts'
import { connect, type Remote } from './channel.ts'
import type { GroupHost } from './group-host.ts'

export interface GroupEvents {
  assigned(tasks: TaskId[]): void
}

/** The worker's side of the group. */
export class GroupProxy implements Group {
  readonly #host: Remote<GroupHost>
  #assigned: GroupEvents['assigned'] | undefined

  constructor(port: MessagePort) {
    const events: GroupEvents = { assigned: (tasks) => this.#assigned?.(tasks) }
    this.#host = connect<GroupHost>(port, events)
  }

  join(offer: Offer, assigned: GroupEvents['assigned']): void {
    this.#assigned = assigned
    void this.#host.join(offer)
  }

  update(offer: Offer): void {
    if (this.#assigned) void this.#host.update(offer)
  }

  alive(): void {
    void this.#host.alive()
  }

  confirm(task: TaskId): Promise<boolean> {
    return this.#host.confirm(task)
  }

  mirror(offsets: MirroredOffset[]): Promise<boolean> {
    return this.#host.mirror(offsets)
  }

  mirrored(topic: string): Promise<MirroredOffset[]> {
    return this.#host.mirrored(topic)
  }

  hasOthers(): Promise<boolean> {
    return this.#host.hasOthers()
  }

  async leave(): Promise<void> {
    this.#assigned = undefined
    await this.#host.leave()
  }
}
