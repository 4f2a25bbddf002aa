import { EventEmitter } from 'node:events'
import { createLogger } from '../cli/logger.ts'
import { runSettings } from '../cli/run-settings.ts'
import { type Running, runWorker } from '../cli/run-worker.ts'
import type { Topology } from '../dsl/graph.ts'
import { MillraceError, messageOf } from '../error.ts'
import { startThread } from '../kafka/thread/start-thread.ts'
import { splitStages } from '../plan/stages.ts'
import type { State } from '../pressure/condition.ts'
import type { StateAnswer, StateQuery } from '../queries/query.ts'
import { invalidQuery } from '../queries/selection.ts'
import { runOptionsOf, type WorkerOptions } from './options.ts'

const LOOK_MS = 100

/** Between `starting` and `stopping`, it is the worker's state under pressure. */
export type WorkerState = 'starting' | State | 'stopping' | 'stopped' | 'failed'

/** What a `state` listener gets. */
export interface StateChange {
  from: WorkerState
  state: WorkerState
  cause: string
}

/** A worker inside a program of yours. It leaves signals, V8's flags and the exit code to that. */
export class EmbeddedWorker extends EventEmitter<{ state: [StateChange] }> implements AsyncDisposable {
  /** Resolves once it has stopped. Rejects if it cannot start, or if a halt keeps it from catching up. */
  readonly ended: Promise<void>
  readonly #ready = Promise.withResolvers<Running>()
  #state: WorkerState = 'starting'
  #running: Running | undefined

  constructor(topology: Topology, options: WorkerOptions) {
    super()
    splitStages(topology)
    const run = runOptionsOf(options)
    const { servers, settings } = runSettings(run, topology.id)
    const started = (running: Running): void => {
      this.#running = running
      if (this.#state === 'stopping') running.worker.stop()
    }
    const looking = setInterval(() => this.#look(), LOOK_MS)
    this.ended = Promise.resolve(options.logger ?? createLogger(run.logLevel, topology.id))
      .then((logger) => runWorker(topology, servers, settings, run, { logger, startThread, started }))
      .finally(() => clearInterval(looking))
    this.#ready.promise.catch(() => {})
    this.ended.then(
      () => this.#end('stopped', hasStopped()),
      (error) => this.#end('failed', error),
    )
  }

  /** Its state now. Each change of it is a `state` event. */
  get state(): WorkerState {
    return this.#state
  }

  /** Resolves once it is in the group and has restored its tasks. Rejects if it ends before that. */
  async ready(): Promise<void> {
    await this.#ready.promise
  }

  /** Hands its tasks to the other workers, commits, and closes all that it has opened. */
  stop(): Promise<void> {
    if (!this.#hasEnded) this.#become('stopping', 'it was told to')
    this.#running?.worker.stop()
    return this.ended
  }

  /** Reads committed state, once it is ready. Tasks of other workers are read from Postgres, unless `onlyLocal`. */
  async query<V = unknown, K = unknown>(
    query: StateQuery<K>,
    options?: { onlyLocal?: boolean },
  ): Promise<StateAnswer<K, V>> {
    const { queries } = await this.#ready.promise
    if (this.#hasEnded) throw hasStopped()
    return queries.query(query, options) as Promise<StateAnswer<K, V>>
  }

  /** One key's committed value, in a store that has no windows. */
  async get<V = unknown>(store: string, key: unknown): Promise<V | undefined> {
    if (key === undefined) throw invalidQuery('get needs a key')
    const [entry] = (await this.query<V>({ store, key, limit: 1 })).entries
    if (entry?.window) throw invalidQuery(`store ${store} has windows, so use query`)
    return entry?.value
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.stop()
  }

  get #hasEnded(): boolean {
    return this.#state === 'stopped' || this.#state === 'failed'
  }

  #look(): void {
    const running = this.#running
    if (running === undefined || this.#state === 'stopping') return
    if (this.#state === 'starting' && !running.worker.figures().isReady) return
    this.#ready.resolve(running)
    const { state, cause } = running.worker.condition
    this.#become(state, cause)
  }

  #end(state: WorkerState, cause: unknown): void {
    this.#ready.reject(cause)
    this.#become(state, messageOf(cause))
  }

  #become(state: WorkerState, cause: string): void {
    const from = this.#state
    this.#state = state
    if (state !== from) this.emit('state', { from, state, cause })
  }
}

function hasStopped(): MillraceError {
  return new MillraceError('WORKER_STOPPED', 'the worker has stopped')
}
