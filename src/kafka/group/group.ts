import { extname } from 'node:path'
import { Worker } from 'node:worker_threads'
import type { Group, MirroredOffset, Offer } from '../../engine/ports/group.ts'
import type { Logger } from '../../engine/ports/logger.ts'
import { messageOf } from '../../error.ts'
import type { TaskId } from '../../plan/task-id.ts'
import type { FromThread, Question, ToThread } from './messages.ts'
import type { GroupOptions } from './options.ts'

// The compiler rewrites the extensions of imports, but not this one.
const THREAD = new URL(`./thread${extname(import.meta.filename)}`, import.meta.url)
const RESTART_MS = 1000

/** Membership of a Kafka consumer group. It runs in a thread of its own, where no callback can delay it. */
export class KafkaGroup implements Group {
  private readonly options: GroupOptions
  private readonly logger: Logger
  private readonly unanswered = new Map<number, (yes: boolean) => void>()
  private thread: Worker | undefined
  private restart: NodeJS.Timeout | undefined
  private joined: { offer: Offer; assigned: (tasks: TaskId[]) => void } | undefined
  private lastId = 0

  /** Starts the thread, which takes a moment to load. Nothing connects before the first call. */
  constructor(options: GroupOptions, logger: Logger) {
    this.options = options
    this.logger = logger
    this.start()
  }

  join(offer: Offer, assigned: (tasks: TaskId[]) => void): void {
    this.joined = { offer, assigned }
    this.post({ kind: 'join', offer })
  }

  update(offer: Offer): void {
    if (!this.joined) return
    this.joined.offer = offer
    this.post({ kind: 'update', offer })
  }

  alive(): void {
    this.post({ kind: 'alive' })
  }

  confirm(task: TaskId): Promise<boolean> {
    return this.ask({ kind: 'confirm', task })
  }

  mirror(offsets: MirroredOffset[]): Promise<boolean> {
    return this.ask({ kind: 'mirror', offsets })
  }

  hasOthers(): Promise<boolean> {
    return this.ask({ kind: 'hasOthers' })
  }

  async leave(): Promise<void> {
    this.joined = undefined
    await this.ask({ kind: 'leave' })
  }

  /** Does not leave. Without `leave`, the worker's place is kept until its session times out. */
  async close(): Promise<void> {
    this.joined = undefined
    clearTimeout(this.restart)
    await this.stop()
  }

  private start(): void {
    const thread = new Worker(THREAD, {
      name: 'millrace-group',
      workerData: this.options,
      // The flags of the main thread, such as a loader for the user's module, are not for this one.
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    })
    thread.on('message', (message: FromThread) => this.receive(message))
    thread.on('error', (error) => {
      if (this.thread !== thread) return
      this.logger.error(
        { group: this.options.groupId },
        `The membership thread failed, and restarts: ${messageOf(error)}`,
      )
      void this.stop()
      this.restart = setTimeout(() => this.start(), RESTART_MS)
    })
    this.thread = thread
    if (this.joined) this.post({ kind: 'join', offer: this.joined.offer })
  }

  private async stop(): Promise<void> {
    const { thread } = this
    this.thread = undefined
    for (const resolve of this.unanswered.values()) resolve(false)
    this.unanswered.clear()
    await thread?.terminate()
  }

  private receive(message: FromThread): void {
    if (message.kind === 'assigned') {
      this.joined?.assigned(message.tasks)
    } else if (message.kind === 'log') {
      this.logger[message.level](message.fields, message.message)
    } else {
      this.unanswered.get(message.id)?.(message.yes)
      this.unanswered.delete(message.id)
    }
  }

  private async ask(question: Question): Promise<boolean> {
    if (!this.thread) return false
    const id = ++this.lastId
    this.post({ kind: 'ask', id, question })
    return new Promise((resolve) => this.unanswered.set(id, resolve))
  }

  private post(message: ToThread): void {
    this.thread?.postMessage(message)
  }
}
