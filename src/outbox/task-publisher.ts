import { Alarm } from '../engine/alarm.ts'
import type { Clock } from '../engine/ports/clock.ts'
import { Fenced } from '../engine/ports/ledger.ts'
import type { Output, Publisher, PublisherEvents } from '../engine/ports/output.ts'
import { Halt, Unreachable } from '../error.ts'
import type { TaskId } from '../plan/task-id.ts'
import { backoffMs } from '../pressure/backoff.ts'
import { type CommitId, NO_COMMIT, sequenceOf } from '../state/commit-id.ts'
import { Backlog, type Entry } from './backlog.ts'
import type { OutboxStore, OutputLog, Producer, Survey } from './ports.ts'
import { resumePoint } from './resume-point.ts'
import type { Sweeper } from './sweeper.ts'

/** An idle task writes its marker again this often, so that Kafka expires neither it nor the transactional id. */
const RENEW_MS = 30 * 60_000
/** A leader or coordinator that moves fails a few attempts in a row. That is routine, and is not reported. */
const QUIET_FAILURES = 3

/** What the publishers of one worker share. */
export interface PublisherHost {
  store: OutboxStore
  log: OutputLog
  clock: Clock
  sweeper: Sweeper
  /** How many bytes one task may have in the outbox. */
  share(): number
  closed(publisher: TaskPublisher): void
}

/**
 * Publishes one task's outbox. Each transaction carries a marker of its last commit, and each new producer fences
 * those before it and goes on from the marker. So a commit is published once, whoever tries, and however late.
 */
export class TaskPublisher implements Publisher {
  /** Also until the ledger has said what waits, and while the marker is disputed. */
  isFull = true
  isDrained = false
  readonly #task: TaskId
  readonly #events: PublisherEvents
  readonly #host: PublisherHost
  readonly #backlog = new Backlog()
  /** For the wait for output, and for the pauses after a failure to publish and to remove. */
  readonly #alarms: Record<'idle' | 'publish' | 'sweep', Alarm>
  /** Sequence numbers: where this publisher began, the last confirmed commit, and the last that may have been sent. */
  readonly #first: number
  #confirmed: number
  #tried: number
  #marker = NO_COMMIT
  #failures = 0
  #isSurveyed = false
  #isDisputed = false
  #isSweeping = false
  #owesSurvey = false
  #isClosed = false

  constructor(task: TaskId, commit: CommitId, events: PublisherEvents, host: PublisherHost) {
    this.#task = task
    this.#events = events
    this.#host = host
    this.#alarms = {
      idle: new Alarm(host.clock),
      publish: new Alarm(host.clock),
      sweep: new Alarm(host.clock),
    }
    this.#first = this.#confirmed = this.#tried = sequenceOf(commit)
    void this.#run()
  }

  get bytes(): number {
    return this.#backlog.bytes
  }

  confirmed(commit: CommitId, output: Output): void {
    this.#confirmed = sequenceOf(commit)
    this.#backlog.add(commit, output)
    this.#alarms.idle.ring()
    this.update()
  }

  /** Looks at its outbox again if the ledger has output there of which it knows nothing. */
  review(waiting: ReadonlySet<TaskId>): void {
    if (!this.isDrained || !waiting.has(this.#task)) return
    this.#owesSurvey = true
    this.#alarms.idle.ring()
  }

  close(): void {
    if (this.#isClosed) return
    this.#isClosed = true
    for (const alarm of Object.values(this.#alarms)) alarm.ring()
    this.#host.sweeper.hurry()
    this.#host.closed(this)
  }

  /** Works out `isFull` and `isDrained` anew. */
  update(): void {
    const isFull = !this.#isSurveyed || this.#isDisputed || this.#backlog.bytes >= this.#host.share()
    const isDrained = this.#isSurveyed && this.#backlog.isEmpty
    if (this.#isClosed || (isFull === this.isFull && isDrained === this.isDrained)) return
    this.isFull = isFull
    this.isDrained = isDrained
    this.#events.changed()
  }

  async #run(): Promise<void> {
    while (!this.#isClosed) {
      let producer: Producer | undefined
      try {
        // An owner that has been replaced learns it here, before it would fence its successor's producer.
        await this.#survey()
        if (this.#isClosed) return
        producer = await this.#host.log.producer(this.#task)
        await this.#resume(producer)
        while (!this.#isClosed) await this.#publishNext(producer)
      } catch (error) {
        await this.#backOff(error, ++this.#failures, this.#alarms.publish)
      } finally {
        producer?.close()
      }
    }
  }

  async #survey(): Promise<Survey> {
    const confirmed = this.#confirmed
    const survey = await this.#host.store.survey(this.#task)
    if (survey.claimed > this.#first || sequenceOf(survey.commit) < confirmed) throw new Fenced([this.#task])
    this.#backlog.adopt(survey.waiting, confirmed)
    this.#isSurveyed = true
    this.#isDisputed = survey.standing === 'disputed'
    this.update()
    return survey
  }

  /** The survey comes after the marker was read. If the task is still ours then, nobody else has moved either. */
  async #resume(producer: Producer): Promise<void> {
    const { store } = this.#host
    const survey = await this.#survey()
    if (this.#isClosed) return
    const point = resumePoint(this.#task, producer.marker, survey, this.#tried)
    if (point instanceof Halt) {
      await store.setStanding(this.#task, 'disputed')
      throw point
    }
    if (producer.marker !== point) await producer.publish([], point)
    if (survey.standing !== 'sound') await store.setStanding(this.#task, 'sound')
    this.#isDisputed = false
    this.#published(point)
    this.update()
  }

  async #publishNext(producer: Producer): Promise<void> {
    if (this.#owesSurvey) {
      this.#owesSurvey = false
      await this.#survey()
      this.#published(this.#marker)
    }
    const entries = this.#backlog.next()
    if (entries.length === 0) return this.#rest(producer)
    const through = entries.at(-1)!.commit
    const outputs = await this.#outputsOf(entries)
    if (this.#isClosed) return
    this.#tried = Math.max(this.#tried, sequenceOf(through))
    await producer.publish(outputs, through)
    this.#failures = 0
    this.#published(through)
  }

  async #rest(producer: Producer): Promise<void> {
    const { clock } = this.#host
    const renewAt = clock.now() + RENEW_MS
    await this.#alarms.idle.sleep(RENEW_MS)
    if (!this.#isClosed && clock.now() >= renewAt - 1) await producer.publish([], this.#marker)
  }

  async #outputsOf(entries: Entry[]): Promise<Buffer[]> {
    const absent = entries.filter(({ encoded }) => encoded === undefined)
    const stretch = absent[0] && {
      task: this.#task,
      from: sequenceOf(absent[0].commit),
      through: absent.at(-1)!.commit,
    }
    const stored = stretch ? await this.#host.store.read(stretch) : []
    const byCommit = new Map(stored.map(({ commit, encoded }) => [commit, encoded]))
    return entries.map(({ commit, encoded = byCommit.get(commit) }) => {
      if (encoded === undefined) throw new Fenced([this.#task])
      return encoded
    })
  }

  #published(through: CommitId): void {
    this.#marker = through
    this.#backlog.markPublished(through)
    if (!this.#isSweeping) void this.#sweep()
  }

  async #sweep(): Promise<void> {
    this.#isSweeping = true
    let failures = 0
    for (let known = this.#backlog.published(); known && !this.#isClosed; known = this.#backlog.published()) {
      try {
        const latest = () => ({ task: this.#task, ...(this.#backlog.published() ?? known) })
        this.#backlog.markRemoved((await this.#host.sweeper.remove(latest)).through)
        failures = 0
        this.update()
      } catch (error) {
        await this.#backOff(error, ++failures, this.#alarms.sweep)
      }
    }
    this.#isSweeping = false
  }

  async #backOff(error: unknown, failures: number, alarm: Alarm): Promise<void> {
    if (this.#isClosed) return
    const isFinal = error instanceof Halt || error instanceof Fenced
    if (isFinal) this.close()
    if (!(error instanceof Unreachable) || failures > QUIET_FAILURES) this.#events.failed(error)
    await alarm.sleep(backoffMs(failures, this.#host.clock.random()))
  }
}
