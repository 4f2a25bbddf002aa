import type { KafkaSettings } from '../settings.ts'

/** Who a worker is in its group. Plain data, so that it can be passed to another thread. */
export interface GroupOptions {
  settings: KafkaSettings
  groupId: string
  /** Lasts through restarts, so that a restarted worker takes its own place again with no rebalance. */
  instanceId: string
  /** How long Kafka waits for a silent worker before it gives its tasks to others. */
  sessionTimeoutMs: number
  /** How long `alive` may go uncalled before the worker leaves the group. */
  stuckAfterMs: number
}
