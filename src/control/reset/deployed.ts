import { isDeepStrictEqual } from 'node:util'
import type { Topology } from '../../dsl/graph.ts'
import { deploy } from '../../engine/deployment.ts'
import { systemClock } from '../../engine/system-clock.ts'
import { KafkaOutput } from '../../kafka/publish/kafka-output.ts'
import { Outbox } from '../../outbox/outbox.ts'
import type { Plan } from '../../plan/plan.ts'
import { splitStages } from '../../plan/stages.ts'
import { upgradePlan } from '../../plan/upgrade.ts'
import { PostgresLedger } from '../../postgres/ledger/ledger.ts'
import { PostgresOutbox } from '../../postgres/ledger/outbox.ts'
import type { Servers } from '../servers.ts'
import { refuse } from './effects.ts'

/** Does what a first worker would before it reads anything, so that there are tasks to move. */
export async function deployFirst(topology: Topology, { database, log, kafka }: Servers): Promise<void> {
  const output = new KafkaOutput(kafka, topology.id)
  const store = new PostgresOutbox(topology.id, database)
  const outlet = new Outbox({ store, log: output, clock: systemClock, limitBytes: 0 })
  await deploy(topology, {
    log,
    outlet,
    clock: systemClock,
    ledger: new PostgresLedger(topology.id, database),
  }).finally(() => output.close())
}

/** The effects of a reset are worked out from the code, which must therefore be the code that runs. */
export async function requireDeployed(topology: Topology, plan: Plan, { log }: Servers): Promise<void> {
  const counts = new Map<string, number>()
  for (const { topic } of topology.sources) counts.set(topic, (await log.describe(topic)).partitions)
  const { retired } = topology
  const next = upgradePlan(plan, {
    stages: splitStages(topology),
    retired,
    partitions: (topic) => counts.get(topic)!,
  })
  if (!isDeepStrictEqual(JSON.parse(JSON.stringify(next)), plan))
    refuse(
      `${topology.id} last ran with other steps or partitions. Pause it, deploy this code, and reset then`,
    )
}
