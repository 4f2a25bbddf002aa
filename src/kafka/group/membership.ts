import { randomBytes } from 'node:crypto'
import type { MirroredOffset, Offer } from '../../engine/ports/group.ts'
import type { Logger } from '../../engine/ports/logger.ts'
import { MillraceError, messageOf, Unreachable } from '../../error.ts'
import type { TaskId } from '../../plan/task-id.ts'
import { backoffMs } from '../../pressure/backoff.ts'
import { errorName } from '../error-code.ts'
import { Outages, QUIET_FAILURES } from '../outages.ts'
import { Coordinator, type Identity } from './coordinator.ts'
import type { GroupOptions } from './options.ts'
import {
  type Assignment,
  assignAll,
  decodeAssignment,
  encodeSubscription,
  PROTOCOL_NAME,
  stagesKey,
} from './protocol.ts'

const HEARTBEAT_MS = 500
/** Each try disturbs the foreign consumers with a rebalance. */
const FOREIGN_RETRY_MS = 10_000
const OUTSIDER: Identity = { instanceId: null, memberId: '', generation: -1 }

/** One worker's membership on the classic protocol: a loop that joins, then heartbeats until it must rejoin. */
export class Membership {
  private readonly options: GroupOptions
  private readonly logger: Logger
  private readonly assigned: (tasks: TaskId[]) => void
  private readonly coordinator: Coordinator
  private readonly outages: Outages
  private readonly me: Identity
  private phase: 'new' | 'member' | 'stuck' | 'left' = 'new'
  private offer: Offer = { stages: [], running: [], onDisk: [], onlyCopies: [] }
  /** The last assignment. It stands through a rebalance or an outage, until it is replaced or known to be lost. */
  private assignment: Assignment | undefined
  /** Whether `me.generation` is, for all we know, the present one. */
  private stable = false
  private failures = 0
  private aliveAt = 0
  private awaitingHeartbeat: PromiseWithResolvers<boolean> | undefined
  private wake: () => void = () => {}

  constructor(options: GroupOptions, logger: Logger, assigned: (tasks: TaskId[]) => void) {
    this.options = options
    this.logger = logger
    this.assigned = assigned
    this.coordinator = new Coordinator(options)
    this.outages = new Outages(logger)
    this.me = { ...OUTSIDER, instanceId: options.instanceId }
  }

  join(offer: Offer): void {
    this.update(offer)
    if (this.phase !== 'new') return
    this.phase = 'member'
    this.alive()
    void this.run()
  }

  update(offer: Offer): void {
    this.offer = offer
    if (this.stable && this.assignment?.stages !== stagesKey(offer)) {
      this.stable = false
      this.wake()
    }
  }

  alive(): void {
    this.aliveAt = performance.now()
    if (this.phase !== 'stuck') return
    this.phase = 'member'
    this.wake()
  }

  async confirm(task: TaskId): Promise<boolean> {
    if (!this.stable || this.failures > 0 || !this.assignment?.tasks.includes(task)) return false
    this.awaitingHeartbeat ??= Promise.withResolvers()
    this.wake()
    return this.awaitingHeartbeat.promise
  }

  /** From outside the group, as after `leave`, Kafka takes offsets only while the group is empty. */
  async mirror(offsets: MirroredOffset[]): Promise<boolean> {
    const inside = this.phase === 'member'
    if (inside && (!this.stable || this.failures > 0)) return false
    const errorCode = await this.coordinator.commit(inside ? this.me : OUTSIDER, offsets)
    const subject = `The mirror of offsets to the group "${this.options.groupId}"`
    if (errorCode === 0) this.outages.clear(subject)
    else if (errorName(errorCode).endsWith('_AUTHORIZATION_FAILED')) {
      this.outages.report(subject, this.coordinator.refusal(errorCode))
    }
    return errorCode === 0
  }

  mirrored(topic: string): Promise<MirroredOffset[]> {
    return this.coordinator.committed(topic)
  }

  async hasOthers(): Promise<boolean> {
    return (await this.coordinator.instances()).some((id) => id !== this.me.instanceId)
  }

  async leave(): Promise<boolean> {
    const joined = this.phase === 'member'
    this.phase = 'left'
    this.stable = false
    this.coordinator.retire()
    this.wake()
    if (joined) await this.resign()
    return true
  }

  private async run(): Promise<void> {
    const subject = `The coordinator of the group "${this.options.groupId}"`
    while (this.phase !== 'left') {
      let restMs: number
      try {
        restMs = await this.step()
        this.failures = 0
        if (this.stable) this.outages.clear(subject)
      } catch (error) {
        const routine = error instanceof Unreachable && this.failures < QUIET_FAILURES
        if (!routine && this.phase === 'member') this.outages.report(subject, error)
        const foreign = error instanceof MillraceError && error.code === 'GROUP_FOREIGN'
        restMs = foreign ? FOREIGN_RETRY_MS : backoffMs(this.failures, Math.random())
        this.failures++
      }
      if (!this.stable || this.failures > 0) this.takeWaiters()?.resolve(false)
      if (restMs > 0 && !this.awaitingHeartbeat) await this.rest(restMs)
    }
    this.takeWaiters()?.resolve(false)
  }

  /** Does what is due, and returns how long to rest. */
  private async step(): Promise<number> {
    if (this.phase === 'stuck') return HEARTBEAT_MS
    if (performance.now() - this.aliveAt > this.options.stuckAfterMs) {
      this.phase = 'stuck'
      this.lose(
        `This worker has been stuck for over ${this.options.stuckAfterMs} ms, and leaves its group until it runs again.`,
      )
      await this.resign()
    } else if (this.stable) {
      await this.heartbeat()
    } else {
      await this.rebalance()
    }
    return this.stable ? Math.min(HEARTBEAT_MS, this.options.sessionTimeoutMs / 4) : 0
  }

  private async heartbeat(): Promise<void> {
    // Only those who asked before it is sent may rely on this heartbeat.
    const waiters = this.takeWaiters()
    let confirmed = false
    try {
      confirmed = this.accepted((await this.coordinator.heartbeat(this.me)).errorCode)
    } finally {
      waiters?.resolve(confirmed)
    }
  }

  private async rebalance(): Promise<void> {
    const subscription = encodeSubscription(this.offer, this.assignment?.tasks ?? [])
    const joined = await this.coordinator.join(this.me, subscription)
    if (joined.memberId) this.me.memberId = joined.memberId
    if (!this.accepted(joined.errorCode)) return
    this.me.generation = joined.generationId

    const leads = joined.leader === joined.memberId && !joined.skipAssignment
    const synced = await this.coordinator.sync(this.me, leads ? assignAll(joined.members) : [])
    if (!this.accepted(synced.errorCode)) return
    const assignment = decodeAssignment(synced.assignment)
    if (!assignment) {
      // Consumers on Kafka's newer protocol do not keep us out: the broker assigns partitions by itself.
      this.lose()
      await this.resign()
      throw this.foreign()
    }
    // A restarted worker is handed its old assignment, even if its code has other stages now.
    if (assignment.stages !== stagesKey(this.offer)) return
    this.assignment = assignment
    this.stable = true
    this.assigned(assignment.tasks)
  }

  /** Whether to go on after this answer. If not, the next step is a rebalance, or else this throws. */
  private accepted(errorCode: number): boolean {
    if (this.phase === 'left') return false
    switch (errorName(errorCode)) {
      case 'NONE':
        return true
      case 'REBALANCE_IN_PROGRESS':
      case 'MEMBER_ID_REQUIRED':
        this.stable = false
        return false
      case 'ILLEGAL_GENERATION':
        this.lose('This worker missed a rebalance, and joins its group again.')
        return false
      case 'UNKNOWN_MEMBER_ID':
        this.me.memberId = ''
        this.lose('This worker was dropped from its group, and joins it again.')
        return false
      case 'FENCED_INSTANCE_ID':
        this.me.memberId = ''
        this.me.instanceId = `${this.options.instanceId}-${randomBytes(4).toString('hex')}`
        this.lose(
          `Another process has joined as "${this.options.instanceId}", so this one goes on as "${this.me.instanceId}". ` +
            'Give each worker a state folder that is not a copy of another.',
        )
        return false
      case 'INCONSISTENT_GROUP_PROTOCOL':
        throw this.foreign()
      case 'INVALID_SESSION_TIMEOUT':
        throw new MillraceError(
          'GROUP_SESSION_TIMEOUT',
          `Kafka refuses a session timeout of ${this.options.sessionTimeoutMs} ms. Choose one between the ` +
            "broker's group.min.session.timeout.ms and group.max.session.timeout.ms.",
        )
      default:
        throw this.coordinator.refusal(errorCode)
    }
  }

  private foreign(): MillraceError {
    return new MillraceError(
      'GROUP_FOREIGN',
      `The group "${this.options.groupId}" has a consumer that is not Millrace and lacks the "${PROTOCOL_NAME}" assignor. ` +
        'Stop that consumer, or give the topology another application id.',
    )
  }

  private lose(why?: string): void {
    if (why) this.logger.warn({ group: this.options.groupId }, why)
    this.stable = false
    if (this.assignment) this.assigned([])
    this.assignment = undefined
  }

  /** If Kafka cannot be told, the session times out. */
  private async resign(): Promise<void> {
    const me = { ...this.me }
    this.me.memberId = ''
    await this.coordinator.leave(me).catch((error: unknown) => {
      this.logger.debug({ group: this.options.groupId }, `The group could not be left: ${messageOf(error)}`)
    })
  }

  private takeWaiters(): PromiseWithResolvers<boolean> | undefined {
    const waiters = this.awaitingHeartbeat
    this.awaitingHeartbeat = undefined
    return waiters
  }

  private async rest(ms: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>()
    const timer = setTimeout(resolve, ms)
    this.wake = resolve
    await promise
    clearTimeout(timer)
  }
}
