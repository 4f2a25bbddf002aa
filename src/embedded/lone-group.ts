import type { Group, Offer } from '../engine/ports/group.ts'
import { type TaskId, taskId } from '../plan/task-id.ts'

/** A group of one, whose member gets every task. There are no lag tools to mirror offsets for. */
export class LoneGroup implements Group {
  join({ stages }: Offer, assigned: (tasks: TaskId[]) => void): void {
    assigned(
      stages.flatMap(({ id, partitions }) => Array.from({ length: partitions }, (_, at) => taskId(id, at))),
    )
  }

  update(): void {}

  alive(): void {}

  async confirm(): Promise<boolean> {
    return true
  }

  async mirror(): Promise<boolean> {
    return true
  }

  async mirrored(): Promise<[]> {
    return []
  }

  async hasOthers(): Promise<boolean> {
    return false
  }

  async leave(): Promise<void> {}
}
