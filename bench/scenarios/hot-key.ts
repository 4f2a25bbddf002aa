import { strictEqual } from 'node:assert'
import { topology } from '../../src/index.ts'
import { chosenCases } from '../chosen-cases.ts'
import { CASES, type Case, type Phase } from '../hot-key/cases.ts'
import { Rig } from '../hot-key/rig.ts'
import type { Options } from '../options.ts'
import { fixed, printTable, progress, short } from '../report.ts'

const FEW = 10
const PICKED_SHARE = 0.2
/** A prime, so that stepping by it picks no entry twice, and none near the one before. */
const STRIDE = 2_654_435_761
const WARM_UP_ENTRIES = 10_000
const CACHES = { cached: '1GB', 'on LMDB': '1MB' }

interface Timed {
  microseconds: number
  results: number
}

/** Times the same records under one key, and spread over keys with ten entries each. It needs no servers. */
export async function hotKey(options: Options): Promise<void> {
  const entries = options.records ?? 100_000
  const rows: Record<string, string>[] = []
  for (const [name, chosen] of chosenCases(options, CASES)) {
    progress(`Running ${name}`)
    const own: Record<string, string>[] = chosen.phases.map((phase) => ({ case: name, phase: phase.name }))
    for (const keys of [1, WARM_UP_ENTRIES / FEW]) await run(chosen, WARM_UP_ENTRIES, keys, CACHES['on LMDB'])
    for (const [where, cache] of Object.entries(CACHES)) {
      const few = await run(chosen, entries, Math.ceil(entries / FEW), cache)
      const many = await run(chosen, entries, 1, cache)
      own.forEach((row, phase) => {
        const [ten, hot] = [few[phase]!, many[phase]!]
        strictEqual(hot.results, ten.results)
        row[`${where}: ten`] = fixed(ten.microseconds, 1)
        row[`${where}: all`] = fixed(hot.microseconds, 1)
        row[`${where}: ratio`] = fixed(hot.microseconds / ten.microseconds, 2)
      })
    }
    rows.push(...own)
  }
  const title = `Hot key: CPU µs for each record, match or evicted entry, with ten entries a key and with all ${short(entries)} under one.`
  printTable(`${title} Both give as many results.`, rows)
}

async function run({ build, phases }: Case, entries: number, keys: number, cache: string): Promise<Timed[]> {
  let results = 0
  await using rig = new Rig(
    topology('hot-key', (t) => void build(t).peek(() => void results++)),
    cache,
  )
  const timed: Timed[] = []
  for (const phase of phases) {
    const records = indexesOf(phase, entries, keys).map((index) => {
      const { key, value, time } = phase.record({ key: `key-${index % keys}`, index })
      return { key: Buffer.from(key), value: Buffer.from(JSON.stringify(value)), timestamp: time }
    })
    results = 0
    const microseconds = await rig.time(phase.topic, records)
    const count = phase.each === 'pick' ? records.length : entries
    if (phase.results !== undefined) strictEqual(results, count * phase.results)
    else if (results === 0) throw new Error(`The phase "${phase.name}" gave no result`)
    timed.push({ microseconds: microseconds / count, results })
  }
  return timed
}

function indexesOf({ each }: Phase, entries: number, keys: number): number[] {
  const length = { entry: entries, pick: entries * PICKED_SHARE, key: keys, once: 1 }[each]
  return Array.from({ length }, (_, nth) => (each === 'pick' ? (nth * STRIDE) % entries : nth))
}
