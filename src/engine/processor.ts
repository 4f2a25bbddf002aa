import { Halt, MillraceError, messageOf, Trouble } from '../error.ts'
import type { Agenda } from '../operators/agenda.ts'
import { chainIn } from '../operators/chain.ts'
import { type Forward, LATE } from '../operators/context.ts'
import type { OpenBatch } from './open-batch.ts'
import { itemOrigin, NO_OFFSET, recordOrigin } from './origin.ts'
import type { Batch, Replay, TaskRow } from './ports/ledger.ts'
import type { SourceRecord } from './ports/sink.ts'
import type { Head, Outcomes } from './read/head.ts'
import type { Inputs } from './read/inputs.ts'
import { RecordMeta } from './record-meta.ts'
import { Branches } from './replay/branches.ts'
import { Replayer } from './replay/replayer.ts'
import { TaskContext, type TaskParts } from './task-context.ts'
import type { EventTime } from './time/event-time.ts'
import type { Timetable } from './time/timetable.ts'
import { Announcer, isAnnounced } from './write/announcer.ts'

/** Runs a task's units one after another: each record, and each item of an agenda when it is due. */
export class Processor {
  /** There is none for a stage that only reacts to records. */
  readonly timetable: Timetable | undefined
  readonly #context: TaskContext
  readonly #inputs: Inputs
  readonly #batch: OpenBatch
  readonly #time: EventTime
  readonly #announcer: Announcer | undefined
  readonly #replayer: Replayer
  /** The next is last. */
  readonly #replays: Replay[]
  /** Where the dead letters of agendas are filed. */
  readonly #home: Pick<SourceRecord, 'topic' | 'topicId' | 'partition'>

  constructor(parts: TaskParts, inputs: Inputs, replays: Replay[]) {
    const { stage, timetable, time } = parts
    const context = new TaskContext(parts)
    this.#context = context
    this.#inputs = inputs
    this.#batch = parts.batch
    this.#time = time
    const branches = new Branches(stage, context)
    const chain = chainIn(context, branches.watch)
    for (const head of inputs.heads) head.forward = chain(head.of.next)
    if (stage.root) chain(stage.root.next)
    const { name, id } = inputs.heads[0]?.request.topic ?? { name: stage.name, id: '' }
    this.#home = { topic: name, topicId: id, partition: context.partition }
    if (stage.links.some(isAnnounced))
      this.#announcer = new Announcer(stage.links, context.outbound, timetable, inputs)
    const run = (head: Head, forward: Forward): void => this.#run(head, forward)
    this.#replayer = new Replayer({ heads: inputs.heads, agendas: timetable.agendas, branches, time, run })
    this.#replays = replays.toReversed()
    const hasSchedule = timetable.agendas.length + timetable.backlogs.length + time.upstreams.size > 0
    if (stage.usesTime || hasSchedule) this.timetable = timetable
  }

  /** Whether the tasks downstream have yet to hear how far this one has come. */
  get hasNews(): boolean {
    return this.#announcer?.hasNews ?? false
  }

  get hasReplays(): boolean {
    return this.#replays.length > 0
  }

  /** Only between batches. A replayed row is always traced, so that it keeps its place among dead letters. */
  set traced(traced: boolean) {
    this.#context.traced = traced || this.hasReplays
  }

  set now(now: number) {
    this.#context.now = Math.floor(now)
  }

  /** Does the next thing, and returns whether there was one. Throws only `Trouble` and `Halt`, and keeps nothing then. */
  advance(): boolean {
    if (this.hasReplays) return this.#replay()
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
    let outcome: keyof Outcomes = 'dead'
    try {
      this.#run(head, head.forward)
      outcome = this.#outcome()
    } catch (error) {
      head.reload()
      this.#undo(error)
    }
    this.#keep(this.#needsOrigin() ? recordOrigin(head.request, head.record!) : undefined)
    head.outcomes[outcome]++
    head.quota--
    head.pass()
  }

  #run(head: Head, forward: Forward): void {
    const context = this.#context
    const time = this.#time
    if (head.failure !== undefined) {
      context.step = head.failure.step
      throw head.failure.error
    }
    const seen = Math.max(time.reached, head.of.source === undefined ? head.seen : time.own)
    const meta = new RecordMeta(head.of.topic, context.partition, head.time, seen, head.record!)
    if (head.value !== undefined) forward(head.value, head.key, meta)
    if (head.movesTime) time.saw(head.time, context.now)
  }

  /** One that throws again keeps its dead letter. A step that refuses it makes a new one. */
  #replay(): true {
    const letter = this.#replays.at(-1)!
    const { id, firstId, topic, topicId, partition, offset, timestamp, key, value, headers } = letter
    try {
      this.#batch.addReplayed({ id, obstacle: this.#replayer.replay(letter) })
    } catch (error) {
      this.#undo(error)
      this.#batch.addReplayed({ id, failure: this.#context.refusals.pop() })
    }
    this.#keep({ topic, topicId, partition, offset, timestamp, key, value, headers, replayOf: firstId })
    this.#replays.pop()
    return true
  }

  #fire(agenda: Agenda): true {
    const context = this.#context
    const { topic, partition } = this.#home
    const timestamp = Math.floor(
      Math.max(agenda.notBefore, agenda.clock === 'wall' ? context.now : -Infinity),
    )
    const trace = {
      time: timestamp,
      seen: this.#time.reached,
      topic,
      partition,
      offset: NO_OFFSET,
      headers: [],
    }
    const originOf = (item: unknown): SourceRecord =>
      itemOrigin({ ...this.#home, timestamp }, agenda.name, item)
    let item = agenda.take()
    // A callback may change the item.
    let origin = this.#context.traced ? originOf(item) : undefined
    try {
      context.step = agenda.name
      agenda.fire(item, trace)
    } catch (error) {
      this.#undo(error)
      item = agenda.take()
    }
    if (this.#needsOrigin()) origin ??= originOf(item)
    this.#keep(origin)
    return true
  }

  #needsOrigin(): boolean {
    return this.#context.traced || this.#context.refusals.length > 0
  }

  #outcome(): keyof Outcomes {
    const { refusals, effects } = this.#context
    if (refusals.length > 0) return refusals.every(({ code }) => code === LATE) ? 'late' : 'dead'
    return effects > 0 ? 'processed' : 'filtered'
  }

  /** Leaves only a dead letter of the unit. `Trouble` and `Halt` leave nothing, and are thrown on. */
  #undo(error: unknown): void {
    const context = this.#context
    this.#batch.undo()
    context.refusals.length = 0
    context.nextUnit()
    if (error instanceof Trouble || error instanceof Halt) throw error
    context.refuse({
      code: error instanceof MillraceError ? error.code : 'CALLBACK_THREW',
      message: messageOf(error),
    })
  }

  #keep(origin: SourceRecord | undefined): void {
    const context = this.#context
    if (origin !== undefined)
      for (const cause of context.refusals.splice(0)) this.#batch.addDeadLetter(origin, cause)
    this.#batch.keep(this.#context.traced ? origin : undefined)
    context.nextUnit()
  }
}
