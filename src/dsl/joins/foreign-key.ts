import type { Versioning } from '../../state/versioning.ts'
import { requireCallback, requireOptions } from '../argument.ts'
import type { Node } from '../graph.ts'
import type { Place } from '../place.ts'
import type { Step } from '../step.ts'
import { storeAt, timerStore, versioningOf } from '../stored.ts'
import { matching, picking, placersOf, repartitionFor, verifyPlacement } from './copartition.ts'
import { type Join, type JoinCall, type PartitionOptions, titleOf } from './join.ts'
import { type Lookup, lookupOf } from './lookup.ts'

/** How a table's rows are joined with the rows that they refer to. The version is that of the results. */
export interface ForeignKeyOptions<K, V, Foreign> extends PartitionOptions, Partial<Versioning> {
  /** Picks the key of the other table's row, or `null` for none. */
  on: (value: V, key: K) => Foreign | null
}

/** Sent under the foreign key. With no partition to reply to, it ends the subscription. */
export type Subscription = [leftKey: unknown, replyTo: number | null]

/** Sent under the left key. */
export type Reply = [partition: number, foreignKey: unknown, right: unknown]

/** The left side. Port 0 takes the table's updates, and port 1 the replies. */
export interface ForeignKeyJoinStep extends Join {
  kind: 'foreignKeyJoin'
  on: (value: unknown, key: unknown) => unknown
  left: Lookup
  branches: [subscriptions: Step[]]
}

/** The right side. Port 0 takes the subscriptions, and port 1 the table's updates. */
export interface SubscribersStep extends Node {
  kind: 'subscribers'
  join: JoinCall
  right: Lookup
}

export function joinByForeignKey(
  left: Place,
  right: Place,
  join: JoinCall,
  options: ForeignKeyOptions<unknown, unknown, unknown>,
): Place {
  const { name } = join
  requireOptions(options, ['on', 'verifyPartitions', 'version', 'migrate'], titleOf(join))
  requireCallback(options.on, `the "on" of ${name}`)
  const asks = repartitionFor(join, 'subscriptions', left, {
    ...matching(right.traits.keys, join),
    isTable: true,
  })
  const replies = repartitionFor(join, 'replies', right, {
    isTable: true,
    partitionOf: (reply) => (reply as Reply)[0],
  })
  const step: ForeignKeyJoinStep = {
    ...join,
    kind: 'foreignKeyJoin',
    on: picking(options.on, right.traits.keys),
    left: lookupOf(left, join),
    stores: [
      storeAt(left, name, 'foreign-key join', versioningOf(name, options)),
      storeAt(left, `${name}:foreign-keys`, 'foreign keys'),
      { name: `${name}:queue`, kind: 'queue', keyFormat: 'ticket' },
    ],
    branches: [[asks]],
    next: [],
  }
  const subscribers: SubscribersStep = {
    kind: 'subscribers',
    join,
    right: lookupOf(right, join),
    stores: [
      { ...storeAt(right, `${name}:subscribers`, 'subscribers'), isOrdered: true },
      timerStore(`${name}:fan-out`),
    ],
    next: [replies],
  }
  left.into(step, 0)
  left.at(replies.next).into(step, 1)
  right.at(asks.next).into(subscribers, 0)
  right.into(subscribers, 1)
  verifyPlacement(join, [asks, ...placersOf(right)], options)
  return left.after(step, { nullable: false, delayMs: Math.max(left.traits.delayMs, right.traits.delayMs) })
}
