import type { OutboxStore, StoredOutput, Stretch, Survey } from '../../../src/outbox/ports.ts'
import type { TaskId } from '../../../src/plan/task-id.ts'
import type { Link } from './link.ts'

/** The ledger's outbox, over one worker's link to the database. */
export class FakeOutbox implements OutboxStore {
  readonly #link: Link
  readonly #store: OutboxStore

  constructor(link: Link, store: OutboxStore) {
    this.#link = link
    this.#store = store
  }

  survey(task: TaskId): Promise<Survey> {
    return this.#link.query(() => this.#store.survey(task))
  }

  read(stretch: Stretch): Promise<StoredOutput[]> {
    return this.#link.query(() => this.#store.read(stretch))
  }

  remove(stretches: Stretch[]): Promise<void> {
    return this.#link.query(() => this.#store.remove(stretches))
  }

  setStanding(task: TaskId, standing: 'sound' | 'disputed'): Promise<void> {
    return this.#link.query(() => this.#store.setStanding(task, standing))
  }
}
