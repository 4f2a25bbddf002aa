import { AggregatorRegistry, Gauge } from 'prom-client'
import type { Machine } from '../machine.ts'
import { ifSoon } from '../member.ts'
import type { Reply } from '../reply.ts'

export const UP = { name: 'millrace_worker_up', help: 'Whether the worker has answered this scrape' }

/** The metrics of every worker of the machine. Each has its own label, so that a restart resets only its counters. */
export async function scrape(application: string, { members }: Machine): Promise<Reply> {
  const answers = await Promise.all(members.map((member) => ifSoon(member?.metrics())))
  const registry = AggregatorRegistry.aggregate(answers.filter((answer) => answer !== undefined))
  const up = new Gauge({ ...UP, labelNames: ['application', 'worker'], registers: [registry] })
  for (const [worker, answer] of answers.entries())
    up.set({ application, worker }, Number(answer !== undefined))
  return { status: 200, type: registry.contentType, body: await registry.metrics() }
}
