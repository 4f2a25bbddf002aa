import type { Reply, SubscribersStep, Subscription } from '../../dsl/joins/foreign-key.ts'
import { titleOf } from '../../dsl/joins/join.ts'
import { keyText } from '../../state/key.ts'
import { afterPrefix, keyPart, readKeyPart } from '../../state/key-parts.ts'
import type { Context, Forward } from '../context.ts'
import { Timers } from '../timers.ts'
import { retimed, type Trace } from '../trace.ts'
import { readRow } from './read-row.ts'

/** Few, since each has a copy of the row, and limits are looked at only between units. */
const REPLIES_PER_UNIT = 8

/** The right side of a foreign-key join. It keeps each subscriber's partition, by foreign key and left key. */
export function subscribers({ join, right }: SubscribersStep, context: Context, reply: Forward): Forward[] {
  const step = titleOf(join)
  const store = context.store(`${join.name}:subscribers`)
  const read = readRow(right, context)

  // What one unit leaves over is due at once, so it is sent before the next record, across commits if need be.
  const fanOut: Timers<number> = new Timers(
    context,
    `${join.name}:fan-out`,
    'wall',
    ({ id, payload }, trace) => tellFrom(id, readKeyPart(id, 0).key, retimed(trace, payload)),
  )

  const tellFrom = (from: string, foreignKey: unknown, meta: Trace): void => {
    const prefix = keyPart(foreignKey)
    let row: unknown
    let told = 0
    for (const entry of store.keys(from, afterPrefix(prefix))) {
      if (told === REPLIES_PER_UNIT) {
        fanOut.set(0, entry, meta.time)
        return
      }
      if (told++ === 0) row = read(keyText(foreignKey), foreignKey)
      const answer: Reply = [store.get(entry) as number, foreignKey, row]
      reply(answer, readKeyPart(entry, prefix.length).key, meta)
    }
  }

  const onSubscription: Forward = (subscription, foreignKey, meta) => {
    context.step = step
    const [leftKey, replyTo] = subscription as Subscription
    const entry = keyPart(foreignKey) + keyPart(leftKey)
    if (store.get(entry) !== replyTo) store.put(entry, replyTo)
    if (replyTo === null) return
    reply([replyTo, foreignKey, read(keyText(foreignKey), foreignKey)] satisfies Reply, leftKey, meta)
  }
  return [onSubscription, (_, key, meta) => tellFrom(keyPart(key), key, meta)]
}
