import { findCoordinatorV4, findCoordinatorV5, findCoordinatorV6 } from '@platformatic/kafka'
import { addressOf } from './broker.ts'
import type { Cluster } from './cluster.ts'

const VERSIONS = [findCoordinatorV6.api, findCoordinatorV5.api, findCoordinatorV4.api]
const KEY_TYPES = { group: 0, transaction: 1 }

/** The address of the broker that coordinates a group or a transactional id. */
export async function findCoordinator(
  cluster: Cluster,
  type: keyof typeof KEY_TYPES,
  key: string,
  refusal: (errorCode: number) => Error,
): Promise<string> {
  const found = await cluster.askAny((broker) => broker.call(VERSIONS, KEY_TYPES[type], [key]))
  const coordinator = found.coordinators[0]!
  if (coordinator.errorCode !== 0) throw refusal(coordinator.errorCode)
  return addressOf(coordinator)
}
