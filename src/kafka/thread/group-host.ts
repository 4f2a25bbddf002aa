import type { MessagePort } from 'node:worker_threads'
import type { MirroredOffset, Offer } from '../../engine/ports/group.ts'
import type { Logger } from '../../engine/ports/logger.ts'
import { messageOf } from '../../error.ts'
import type { TaskId } from '../../plan/task-id.ts'
import { Membership } from '../group/membership.ts'
import type { GroupOptions } from '../group/options.ts'
import { connect } from './channel.ts'
import type { GroupEvents } from './group-proxy.ts'

/** A coordinator that hangs gets a "no" after this long. It is timed here, where no callback delays timers. */
const ANSWER_WITHIN_MS = 3000

/** The Kafka thread's side of the group. Assignments and answers share a port, so neither overtakes the other. */
export class GroupHost {
  readonly #membership: Membership
  readonly #logger: Logger

  constructor(port: MessagePort, options: GroupOptions, logger: Logger) {
    const worker = connect<GroupEvents>(port, this)
    this.#membership = new Membership(options, logger, (tasks) => void worker.assigned(tasks))
    this.#logger = logger
  }

  join(offer: Offer): void {
    this.#membership.join(offer)
  }

  update(offer: Offer): void {
    this.#membership.update(offer)
  }

  alive(): void {
    this.#membership.alive()
  }

  confirm(task: TaskId): Promise<boolean> {
    return this.#answer(this.#membership.confirm(task))
  }

  mirror(offsets: MirroredOffset[]): Promise<boolean> {
    return this.#answer(this.#membership.mirror(offsets))
  }

  mirrored(topic: string): Promise<MirroredOffset[]> {
    return this.#membership.mirrored(topic)
  }

  hasOthers(): Promise<boolean> {
    return this.#answer(this.#membership.hasOthers())
  }

  leave(): Promise<boolean> {
    return this.#answer(this.#membership.leave())
  }

  #answer(asked: Promise<boolean>): Promise<boolean> {
    const { promise, resolve } = Promise.withResolvers<boolean>()
    const timer = setTimeout(resolve, ANSWER_WITHIN_MS, false)
    asked.then(resolve, (error: unknown) => {
      this.#logger.debug({}, messageOf(error))
      resolve(false)
    })
    return promise.finally(() => clearTimeout(timer))
  }
}
