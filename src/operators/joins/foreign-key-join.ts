import type { ForeignKeyJoinStep, Reply, Subscription } from '../../dsl/joins/foreign-key.ts'
import { titleOf } from '../../dsl/joins/join.ts'
import { keyText } from '../../state/key.ts'
import { keyOf } from '../../state/key-of.ts'
import { NO_TIME } from '../../state/store.ts'
import type { Chain } from '../chain.ts'
import type { Context, Forward } from '../context.ts'
import { returned, settled } from '../result.ts'
import { retimed, type Trace } from '../trace.ts'
import { AskQueue } from './ask-queue.ts'
import { readRow } from './read-row.ts'

/** A row whose turn in the queue has come, with the time of its last update. */
type Turn = { key: unknown; time: number } | null

/**
 * The left side. A reply counts if the row still has its foreign key, and is joined with the row as it is now.
 * Those of one foreign key come in order, so the last is right, and a row that keeps changing still gets results.
 */
export function foreignKeyJoin(node: ForeignKeyJoinStep, context: Context, chain: Chain): Forward[] {
  const { name, on, joiner } = node
  const step = titleOf(node)
  const isInner = node.type === 'join'
  const results = context.store(name)
  // The foreign key that each row has subscribed to. While the row is in the queue, it has its update's time too.
  const subscribed = context.store(`${name}:foreign-keys`)
  const readLeft = readRow(node.left, context)
  const ask = chain(node.branches[0])
  const forward = chain(node.next)

  const foreignKeyOf = (left: unknown, key: unknown): unknown => {
    context.step = step
    return left === null ? null : (settled(on(left, key), step) ?? null)
  }

  const settle = (id: string, key: unknown, left: unknown, right: unknown, meta: Trace): void => {
    context.step = step
    const result =
      left === null || (right === null && isInner) ? null : returned(joiner(left, right, key), step)
    if (result === null && !results.has(id)) return
    results.put(id, result)
    forward(result, key, meta)
  }

  const update = (key: unknown, meta: Trace, mayWait: boolean): void => {
    const id = keyText(key)
    const left = readLeft(id, key)
    const wanted = foreignKeyOf(left, key)
    // In a backlog, a row's updates share one round trip, which costs far more than each of them.
    if (mayWait && wanted !== null) {
      if (subscribed.restamp(id, meta.time)) return
      subscribed.put(id, subscribed.get(id) ?? undefined, meta.time)
      queue.add(id, meta.seen)
      return
    }
    const before = subscribed.get(id) ?? null
    const isQueued = subscribed.lastTime !== NO_TIME
    const hasMoved = keyText(before) !== keyText(wanted)
    if (hasMoved || isQueued) subscribed.put(id, wanted)
    if (hasMoved && before !== null) ask([key, null] satisfies Subscription, before, meta)
    if (wanted === null) settle(id, key, left, null, meta)
    else ask([key, context.partition] satisfies Subscription, wanted, meta)
  }

  const takeTurn = (id: string): Turn => {
    const before = subscribed.get(id) ?? null
    const time = subscribed.lastTime
    if (time === NO_TIME) return null
    subscribed.put(id, before)
    return { key: keyOf(id), time }
  }
  const queue = new AskQueue(context, `${name}:queue`, takeTurn, (turn, trace) => {
    if (turn !== null) update(turn.key, retimed(trace, turn.time), false)
  })

  const onReply: Forward = (reply, key, meta) => {
    const id = keyText(key)
    const [, foreignKey, right] = reply as Reply
    const left = readLeft(id, key)
    if (keyText(foreignKeyOf(left, key)) === keyText(foreignKey)) settle(id, key, left, right, meta)
  }
  return [(_, key, meta) => update(key, meta, context.isBehind), onReply]
}
