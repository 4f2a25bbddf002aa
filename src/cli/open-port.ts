import type { ChildProcess } from 'node:child_process'
import { adopt, answerSupervisor } from '../admin/children.ts'
import { Machine } from '../admin/machine.ts'
import { type MemberParts, ownMember } from '../admin/own-member.ts'
import { serve } from '../admin/server.ts'
import type { AdminSettings } from '../admin/settings.ts'
import type { Topology } from '../dsl/graph.ts'
import type { Logger } from '../engine/ports/logger.ts'
import { WORKER_INDEX } from './supervisor.ts'

/** A worker serves the port itself, unless its supervisor does. Gives the function that closes it. */
export async function openWorkerPort(
  topology: Topology,
  parts: Omit<MemberParts, 'index' | 'application'>,
  settings: AdminSettings,
  logger: Logger,
): Promise<() => void> {
  const index = process.send && process.env[WORKER_INDEX]
  const member = ownMember(topology, { ...parts, application: topology.id, index: Number(index ?? 0) })
  if (index === undefined) return serve(topology, new Machine([member]), settings, logger)
  answerSupervisor(member)
  return () => {}
}

/** Gives the function that must hear of each child. The port closes with the process. */
export async function openSupervisorPort(
  topology: Topology,
  workers: number,
  settings: AdminSettings,
  logger: Logger,
): Promise<(index: number, child: ChildProcess) => void> {
  const machine = new Machine(Array.from({ length: workers }, () => undefined))
  await serve(topology, machine, settings, logger)
  return (index, child) => adopt(machine, index, child)
}
