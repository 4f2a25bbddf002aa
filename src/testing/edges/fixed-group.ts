import { LoneGroup } from '../../embedded/lone-group.ts'
import type { Offer } from '../../engine/ports/group.ts'
import type { TaskId } from '../../plan/task-id.ts'

/** One of several members that start and stop together. Tasks are dealt to them in turn. */
export class FixedGroup extends LoneGroup {
  readonly #index: number
  readonly #members: number

  constructor(index: number, members: number) {
    super()
    this.#index = index
    this.#members = members
  }

  override join(offer: Offer, assigned: (tasks: TaskId[]) => void): void {
    super.join(offer, (tasks) => assigned(tasks.filter((_, at) => at % this.#members === this.#index)))
  }
}
