import type { Topology } from '../dsl/graph.ts'
import { EmbeddedWorker } from './embedded-worker.ts'
import type { WorkerOptions } from './options.ts'

export type { Logger } from '../engine/ports/logger.ts'
export type { StateAnswer, StateEntry, StateQuery } from '../queries/query.ts'
export type { EmbeddedWorker, StateChange, WorkerState } from './embedded-worker.ts'
export type { WorkerOptions } from './options.ts'

/**
 * Starts a worker in this process. It joins the same group as those of `millrace run`.
 *
 * @example
 * const worker = startWorker(totals, { brokers: 'localhost:9092', logger })
 * await worker.get('totals', 'ann')
 * await worker.stop()
 */
export function startWorker(topology: Topology, options: WorkerOptions = {}): EmbeddedWorker {
  return new EmbeddedWorker(topology, options)
}
