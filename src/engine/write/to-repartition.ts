import type { Forward } from '../../operators/context.ts'
import { requireKey } from '../../operators/result.ts'
import type { Link } from '../../plan/stages.ts'
import { keyBytes, keyText } from '../../state/key.ts'
import { keyOf } from '../../state/key-of.ts'
import { partitionOf } from '../../state/partition-of.ts'
import type { Span } from '../../state/span.ts'
import { ValueCodec } from '../../state/value-codec.ts'
import type { RepartitionWriter } from '../repartition-record.ts'
import type { EventTime } from '../time/event-time.ts'
import { Encoded } from './encoded.ts'
import type { Outbound } from './to-topic.ts'

/** What the writer of a repartition gets from its task. */
export interface Repartitioning extends Outbound {
  writer: RepartitionWriter
  time: EventTime
  /** The wall clock, lately. It dates the Kafka records, whose event time is in their value. */
  now(): number
}

/** A string goes to the partition of its UTF-8, as it does from a Java producer. */
export function toRepartition({ step: node, sendsTime, sortsKeys }: Link, outbound: Repartitioning): Forward {
  const { name, topic, keyFormat, needsKey, carries, isBroadcast } = node
  const step = `repartition ${name}`
  const { context, writer, time } = outbound
  const to = outbound.destination(topic)
  const target = { topic: node.keyTopic ?? topic, part: 'key' } as const
  const encodeKey = keyFormat && keyFormat.name !== 'text' ? keyFormat.encoder!(target) : undefined
  const routes = new Encoded()
  const [keys, values] = [new ValueCodec(), new ValueCodec()]
  const placeOf = (route: Span | null): number =>
    route === null ? context.partition % to.partitions : partitionOf(route, to.partitions)
  return (value, key, meta) => {
    if (value === null && carries === 'keys') return
    context.step = step
    if (needsKey) requireKey(key, step)
    writer.start(meta.time)
    if (sendsTime) writer.addTimes(meta.seen, time.held)
    let route: Span | null = null
    if (encodeKey === undefined && typeof key === 'string' && key.isWellFormed()) {
      route = routes.of(key)
    } else if (key !== null) {
      route = encodeKey
        ? routes.of(encodeKey(sortsKeys ? keyOf(keyText(key)) : key))
        : keyBytes(0, keyText(key))
      writer.addKey(keys.encode(key))
    }
    const record = writer.finish(carries === 'keys' ? undefined : values.encode(value))
    const first = isBroadcast ? 0 : (node.partitionOf?.(value) ?? placeOf(route))
    const last = isBroadcast ? to.partitions - 1 : first
    for (let partition = first; partition <= last; partition++) {
      outbound.stage(to, partition, route, record, outbound.now(), meta.headers)
    }
  }
}
