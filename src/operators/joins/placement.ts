import { crc32 } from 'node:zlib'
import type { PlacementStep } from '../../dsl/joins/copartition.ts'
import { Halt } from '../../error.ts'
import type { Context, Forward } from '../context.ts'
import { JAVA, PARTITIONERS } from './partitioners.ts'

/** A task looks at this many records of each topic when it opens, and then at one in `STRIDE`. */
const FIRST_RECORDS = 256
const STRIDE = 101
/** A topic is taken to follow a hash once its keys would have fitted by chance only one time in this many. */
const ODDS = 1e9

/** What a task has seen of one topic. It is state, since a table may be read only once. */
interface Evidence {
  /** The hashes that every key has fitted. */
  hashes: string[]
  /** The checksums of different keys, until there are enough. */
  keys: number[]
  /** The last record that ruled a hash out. */
  offset: number
}

/** Halts once one input is known to follow a hash, and another is known not to. */
export function placement(node: PlacementStep, context: Context): Forward[] {
  const { sources, meetsRepartition } = node
  const { partition, partitions } = context
  if (partitions === 1) return sources.map(() => () => {})
  const store = context.store(node.store)
  const enough = Math.ceil(Math.log(ODDS) / Math.log(partitions))

  const compare = (): void => {
    const all = sources.flatMap(({ topic }) => {
      const evidence = store.get(topic) as Evidence | null
      return evidence === null ? [] : { topic, ...evidence }
    })
    const known = all.filter(({ hashes, keys }) => hashes.length > 0 && keys.length >= enough)
    for (const { topic, hashes } of meetsRepartition ? [{ topic: 'Millrace', hashes: [JAVA] }] : known) {
      const stray = all.find((other) => !other.hashes.some((hash) => hashes.includes(hash)))
      if (stray === undefined) continue
      const message =
        `${node.join} would miss records: ${topic} places keys by ${hashes[0]}, and ${stray.topic} does not ` +
        `(partition ${partition}, by offset ${stray.offset}), so its producer hashes or serializes them differently. ` +
        `Read ${stray.topic} through .repartition(name) under a new application id, or give the join ` +
        '{ verifyPartitions: false } to go on and accept the misses'
      throw new Halt('PARTITIONER_MISMATCH', message)
    }
  }

  const note = (topic: string, key: Buffer, offset: number): void => {
    const before = (store.get(topic) as Evidence | null) ?? {
      hashes: Object.keys(PARTITIONERS),
      keys: [],
      offset,
    }
    const hashes = before.hashes.filter((hash) => PARTITIONERS[hash]!(key, partitions) === partition)
    const isNew = before.keys.length < enough && !before.keys.includes(crc32(key))
    const rulesOut = hashes.length < before.hashes.length
    if (!isNew && !rulesOut) return
    const keys = isNew ? [...before.keys, crc32(key)] : before.keys
    store.put(topic, { hashes, keys, offset: rulesOut ? offset : before.offset } satisfies Evidence)
    compare()
  }

  return sources.map(({ topic, key: format }): Forward => {
    // A repartition goes by the bytes that Millrace makes of a key, which a producer may have written otherwise.
    const encode = meetsRepartition ? format.encoder?.({ topic, part: 'key' }) : undefined
    let count = 0
    return (_, key, meta) => {
      const isFirst = count === 0
      if ((++count > FIRST_RECORDS && count % STRIDE !== 0) || key === null) return
      context.step = node.join
      // A later deploy may have brought a repartition.
      if (isFirst) compare()
      note(topic, encode ? Buffer.from(encode(key)) : meta.keyBytes!(), meta.offset)
    }
  })
}
