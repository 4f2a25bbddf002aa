import { expect } from 'vitest'
import { eventually } from '../support/eventually.ts'
import type { WorkerProcess } from '../support/millrace.ts'

/** The tasks that a worker has claimed, once for each claim. */
export function claims(worker: WorkerProcess): string[] {
  return worker.lines(/task claimed/).map(({ task }) => task as string)
}

/** The tasks of each worker, going by who claimed them last. */
export function holdings(workers: WorkerProcess[]): string[][] {
  const all = workers.flatMap((worker) => worker.lines(/task claimed/).map((line) => ({ worker, line })))
  all.sort((a, b) => a.line.time - b.line.time)
  const owners = [...new Map(all.map(({ worker, line }) => [line.task as string, worker]))]
  return workers.map((worker) => owners.filter(([, owner]) => owner === worker).map(([task]) => task))
}

/** Waits until the workers hold so many tasks each. */
export async function spread(workers: WorkerProcess[], counts: number[]): Promise<void> {
  await eventually(() => expect(holdings(workers).map((tasks) => tasks.length)).toEqual(counts))
}
