import type { MapAsyncStep } from '../../dsl/map-async.ts'
import { keyText } from '../../state/key.ts'
import { keyOf } from '../../state/key-of.ts'
import type { Store } from '../../state/store.ts'
import { ValueCodec } from '../../state/value-codec.ts'
import type { Agenda, Backlog, Resumed } from '../agenda.ts'
import type { Context, Forward } from '../context.ts'
import { Call } from './call.ts'
import { type CallInput, idempotencyKeyOf, stepNameOf } from './call-input.ts'
import { Caller } from './caller.ts'
import { Lanes } from './lanes.ts'
import type { Pool } from './pool.ts'

const NEXT_TICKET = 'next'

const codec = new ValueCodec()
const TOMBSTONE = codec.toBuffer(null)

/** One task's unfinished calls: a store by ticket, and lanes in memory that follow it as units are kept. */
export class PendingCalls implements Agenda<CallInput>, Backlog {
  readonly name: string
  readonly clock = 'wall'
  nextTicket: number
  readonly #step: MapAsyncStep
  readonly #context: Context
  readonly #forward: Forward
  readonly #inputs: Store
  readonly #tickets: Store
  readonly #lanes: Lanes
  readonly #pool: Pool
  /** What the running unit has done. */
  readonly #accepted: Call[] = []
  #hasTaken = false

  constructor(step: MapAsyncStep, context: Context, forward: Forward) {
    this.name = stepNameOf(step)
    this.#step = step
    this.#context = context
    this.#forward = forward
    this.#inputs = context.store(step.name)
    this.#tickets = context.store(`${step.name}:tickets`)
    this.#lanes = new Lanes(context.partition, step.maxPerKey)
    this.#lanes.committed = this.nextTicket = (this.#tickets.get(NEXT_TICKET) as number | null) ?? 0
    for (const key of this.#inputs.keys('', undefined))
      this.#lanes.add(this.#callOf(keyOf(key) as number, this.#inputs.get(key) as CallInput))
    this.#pool = context.pools.of(step, context.partitions)
    const caller = new Caller(this.#lanes, context.clock, context.wake)
    this.#pool.join(caller)
    context.closed.addEventListener('abort', () => this.#pool.leave(caller))
    context.schedule(this)
    context.track(this)
  }

  get notBefore(): number {
    return this.#lanes.finished.size > 0 ? 0 : Infinity
  }

  get isFull(): boolean {
    return this.#pool.isFull(this.#lanes)
  }

  get holdsTimeAt(): number {
    return this.#lanes.leastSeen
  }

  get oldestTicket(): number {
    return this.#lanes.oldest?.ticket ?? this.nextTicket
  }

  get waits(): number {
    return this.#pool.inFlight(this.#lanes.partition)
  }

  accept(input: CallInput): void {
    const ticket = this.nextTicket + this.#accepted.length
    const { topicId, offset } = input.record
    // The ticket alone is unique. The rest keeps it so if the application is reset, or Postgres loses a commit.
    const parts = [this.#step.application, this.name, this.#lanes.partition, ticket, topicId, offset]
    input.id ??= idempotencyKeyOf([...parts, input.lane, input.meta.time])
    this.#accepted.push(this.#callOf(ticket, input))
    this.#inputs.put(keyText(ticket), input)
    this.#tickets.put(NEXT_TICKET, ticket + 1)
    this.#context.defer(this.name)
  }

  refresh(): void {}

  take(): CallInput {
    const { ticket, input } = this.#lanes.finished.peek()!
    this.#inputs.put(keyText(ticket), null)
    this.#hasTaken = true
    return codec.fromBuffer(input) as CallInput
  }

  resumes({ record, meta, source }: CallInput): Resumed {
    return { record: { ...record, headers: meta.headers }, source }
  }

  fire({ key, meta, seen }: CallInput): void {
    const outcome = this.#lanes.finished.peek()!.outcome!
    if (outcome instanceof Error) throw outcome
    this.#forward(codec.fromBuffer(outcome), key, { ...meta, seen })
  }

  keep(): void {
    if (!this.#hasTaken && this.#accepted.length === 0) return
    const lanes = this.#lanes
    const { size, bytes } = lanes
    if (this.#hasTaken) lanes.remove()
    for (const call of this.#accepted) lanes.add(call)
    this.nextTicket += this.#accepted.length
    this.#pool.grow(lanes.size - size, lanes.bytes - bytes)
    this.undo()
  }

  undo(): void {
    this.#accepted.length = 0
    this.#hasTaken = false
  }

  committed(nextTicket: number): void {
    this.#lanes.committed = nextTicket
    this.#pool.stir()
  }

  #callOf(ticket: number, input: CallInput): Call {
    const call = new Call(ticket, input, codec.toBuffer(input))
    if (input.value === null && !this.#step.nullable) call.outcome = TOMBSTONE
    return call
  }
}
