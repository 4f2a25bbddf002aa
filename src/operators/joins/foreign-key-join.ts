import type { ForeignKeyJoinStep, Reply, Subscription } from '../../dsl/joins/foreign-key.ts'
import { titleOf } from '../../dsl/joins/join.ts'
import { keyText } from '../../state/key.ts'
import type { Chain } from '../chain.ts'
import type { Context, Forward } from '../context.ts'
import { returned, settled } from '../result.ts'
import type { Trace } from '../trace.ts'
import { readRow } from './read-row.ts'

/**
 * The left side. A reply counts if the row still has its foreign key, and is joined with the row as it is now.
 * Those of one foreign key come in order, so the last is right, and a row that keeps changing still gets results.
 */
export function foreignKeyJoin(node: ForeignKeyJoinStep, context: Context, chain: Chain): Forward[] {
  const { name, on, joiner } = node
  const step = titleOf(node)
  const isInner = node.type === 'join'
  const results = context.store(name)
  const foreignKeys = context.store(`${name}:foreign-keys`)
  const readLeft = readRow(node.left, context)
  const ask = chain(node.branches[0])
  const forward = chain(node.next)

  const settle = (id: string, key: unknown, right: unknown, meta: Trace): void => {
    const left = right === null && isInner ? null : readLeft(id, key)
    context.step = step
    const result = left === null ? null : returned(joiner(left, right, key), step)
    if (result === null && !results.has(id)) return
    results.put(id, result)
    forward(result, key, meta)
  }

  const onUpdate: Forward = (_, key, meta) => {
    const id = keyText(key)
    const left = readLeft(id, key)
    context.step = step
    const wanted = left === null ? null : (settled(on(left, key), step) ?? null)
    const before = foreignKeys.get(id)
    if (!isSameKey(before, wanted)) {
      foreignKeys.put(id, wanted)
      if (before !== null) ask([key, null] satisfies Subscription, before, meta)
    }
    if (wanted === null) settle(id, key, null, meta)
    else ask([key, context.partition] satisfies Subscription, wanted, meta)
  }

  const onReply: Forward = (reply, key, meta) => {
    const id = keyText(key)
    const [, foreignKey, right] = reply as Reply
    if (isSameKey(foreignKeys.get(id), foreignKey)) settle(id, key, right, meta)
  }
  return [onUpdate, onReply]
}

function isSameKey(one: unknown, other: unknown): boolean {
  return keyText(one) === keyText(other)
}
