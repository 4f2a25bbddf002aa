import type { Agenda, Resumed } from '../operators/agenda.ts'
import { chainIn } from '../operators/chain.ts'
import type { Forward } from '../operators/context.ts'
import type { OpenBatch } from './open-batch.ts'
import { itemOrigin, NO_OFFSET, recordOrigin } from './origin.ts'
import type { Batch, TaskRow } from './ports/ledger.ts'
import type { SourceRecord } from './ports/sink.ts'
import type { Head, Outcomes } from './read/head.ts'
import type { Inputs } from './read/inputs.ts'
import { Branches } from './replay/branches.ts'
import { KeyHolder } from './replay/key-holder.ts'
import { Mender, type Repairs } from './replay/mender.ts'
import { Replayer } from './replay/replayer.ts'
import { encodeRerun } from './replay/rerun.ts'
import { TaskContext, type TaskParts } from './task-context.ts'
import type { EventTime } from './time/event-time.ts'
import type { Timetable } from './time/timetable.ts'
import { Units } from './units.ts'
import { Announcer, isAnnounced } from './write/announcer.ts'

/** Runs a task's units one after another: each record, and each item of an agenda when it is due. */
export class Processor {
  /** There is none for a stage that only reacts to records. */
  readonly timetable: Timetable | undefined
  readonly mender: Mender
  /** Leads into the steps of a stage that has no input. */
  readonly root: Forward | undefined
  readonly #context: TaskContext
  readonly #inputs: Inputs
  readonly #batch: OpenBatch
  readonly #time: EventTime
  readonly #announcer: Announcer | undefined
  readonly #units: Units
  readonly #holder: KeyHolder | undefined
  /** A task mends only as it opens. */
  #isMending = true

  constructor(parts: TaskParts, inputs: Inputs, repairs: Repairs, holdLimit: number) {
    const { stage, timetable, time } = parts
    const context = new TaskContext(parts, inputs.heads[0]?.request.topic ?? { name: stage.name, id: '' })
    this.#context = context
    this.#inputs = inputs
    this.#batch = parts.batch
    this.#time = time
    const branches = new Branches(stage, context)
    const chain = chainIn(context, context.heldSteps.around(branches.watch))
    for (const head of inputs.heads) head.forward = chain(head.of.next)
    this.root = stage.root && chain(stage.root.next)
    if (stage.links.some(isAnnounced))
      this.#announcer = new Announcer(stage.links, context.outbound, timetable, inputs)
    const units = new Units(context, parts.batch, time)
    const hold = stage.steps.find((step) => step.kind === 'hold')
    const holder = hold && new KeyHolder(context.store(hold.name), holdLimit)
    const { heads } = inputs
    const replayer = new Replayer({
      heads,
      agendas: timetable.agendas,
      replays: context.replays,
      branches,
      time,
      units,
    })
    this.#units = units
    this.#holder = holder
    this.mender = new Mender({ context, units, batch: parts.batch, heads, replayer, holder }, repairs)
    const hasSchedule = timetable.agendas.length + timetable.backlogs.length + time.upstreams.size > 0
    if (stage.usesTime || stage.root || hasSchedule) this.timetable = timetable
  }

  /** Whether the tasks downstream have yet to hear how far this one has come. */
  get hasNews(): boolean {
    return this.#announcer?.hasNews ?? false
  }

  /** Only between batches. A replayed row is always traced, so that it keeps its place among dead letters. */
  set traced(traced: boolean) {
    this.#context.traced = traced || this.mender.hasReplays
  }

  set now(now: number) {
    this.#context.now = Math.floor(now)
    this.#context.isBehind = this.#inputs.isBehind
  }

  /** Does the next thing, and returns whether there was one. Throws only `Trouble` and `Halt`, and keeps nothing then. */
  advance(): boolean {
    if (this.#isMending && this.mender.advance()) return true
    this.#isMending = false
    const { timetable } = this
    if (timetable !== undefined) {
      const agenda = timetable.due(this.#context.now)
      if (agenda !== undefined) return this.#fire(agenda)
      if (timetable.isFull) return false
    }
    const head = this.#inputs.next()
    if (head === undefined || head.quota <= 0) return false
    if (timetable !== undefined) timetable.isSettled = false
    if (!head.tellsTime()) this.#process(head)
    return true
  }

  /** Closes the open batch, and fills in its part of the commit's `row`. */
  seal(row: TaskRow): ReturnType<OpenBatch['drain']> & Pick<Batch, 'dropped' | 'counts'> {
    this.#announcer?.announce(this.#batch.records > 0)
    this.#batch.output?.keep()
    row.streamTime = Math.max(-1, this.#time.own, this.#time.reached)
    row.schedule = this.timetable?.save(!this.hasNews) ?? null
    return { ...this.#inputs.seal(row), ...this.#batch.drain() }
  }

  #process(head: Head): void {
    const holder = this.#holder
    const outcome = holder === undefined ? this.#run(head) : this.mender.take(head, holder)
    // A computed name is slow once it has had two values.
    if (outcome === 'processed') head.outcomes.processed++
    else head.outcomes[outcome]++
    head.quota--
    head.pass()
  }

  #run(head: Head): keyof Outcomes {
    const units = this.#units
    const outcome = units.attempt(units.run, head) ?? 'dead'
    units.keep(units.needsOrigin() ? recordOrigin(head.request, head.record!) : undefined)
    return outcome
  }

  #fire(agenda: Agenda): true {
    const context = this.#context
    const { topic, partition } = context.home
    const timestamp = Math.floor(
      Math.max(agenda.notBefore, agenda.clock === 'wall' ? context.now : -Infinity),
    )
    const trace = {
      time: timestamp,
      seen: this.timetable!.timeOf(agenda),
      topic,
      partition,
      offset: NO_OFFSET,
      headers: [],
    }
    const originOf = (item: unknown): SourceRecord =>
      itemOrigin({ ...context.home, timestamp }, agenda.name, item)
    const fire = (item: unknown): void => {
      context.step = agenda.name
      agenda.fire(item, trace)
    }
    let item = agenda.take()
    if (agenda.resumes) return this.#resume(agenda, agenda.resumes(item), item, fire)
    // A callback may change the item.
    let origin = this.#context.traced ? originOf(item) : undefined
    if (this.#units.attempt(fire, item) === undefined) item = agenda.take()
    if (this.#units.needsOrigin()) origin ??= originOf(item)
    this.#units.keep(origin)
    return true
  }

  /** The rest of a record's way. It has the record's own position, and an account of its own. */
  #resume(agenda: Agenda, { record, source }: Resumed, item: unknown, fire: (item: unknown) => void): true {
    const context = this.#context
    const units = this.#units
    context.running = record
    const outcome = units.attempt(fire, item)
    if (outcome === undefined) {
      const rerun = encodeRerun({ step: agenda.name, item: agenda.take() })
      Object.assign(context.refusals[0]!, { rerun, source })
    }
    this.#batch.count(agenda.name, outcome ?? 'dead')
    units.keep(units.needsOrigin() ? record : undefined)
    return true
  }
}
