import { deepStrictEqual, strictEqual } from 'node:assert'
import { freePort } from '../../test/support/free-port.ts'
import { query } from '../../test/support/query.ts'
import { TOTALS } from '../jobs/totals.ts'
import { onLiveInput } from '../live-input.ts'
import { startMillrace } from '../millrace-side.ts'
import { command } from './command.ts'
import { secondsOf, type Timing } from './timing.ts'

const KEYS = 10_000
const LOOKUPS = 1000

export const startUp: Timing = (partitions, servers, options) =>
  onLiveInput(servers, options, { keys: KEYS, partitions }, async (trial, writer) => {
    const ends = await writer.mark()
    startMillrace(trial)
    return { 'start-up, to a row from every partition': await secondsOf(() => trial.reach(ends)) }
  })

export const backlog: Timing = (records, servers, options) =>
  onLiveInput(servers, options, { keys: KEYS }, async (trial, writer) => {
    const ends = await writer.uniform(records)
    startMillrace(trial)
    return { run: await secondsOf(() => trial.reach(ends)) }
  })

/** Reads state with no worker, restores it on an empty disk, and reads it from there. */
export const state: Timing = (keys, servers, options) =>
  onLiveInput(servers, options, { keys }, async (trial, writer) => {
    await writer.eachKey()
    strictEqual(await startMillrace(trial, ['--until-caught-up']).exited, 0)
    const first = await query<{ key: string; value: object }>(
      trial.url,
      `select customer_id as key, json_build_object('orders', orders, 'cents', cents) as value
      from customer_totals order by customer_id collate "C" limit ${LOOKUPS}`,
    )
    type Entries = typeof first
    const bare = (entries: Entries): Entries => entries.map(({ key, value }) => ({ key, value }))
    const read = async (verb: string, ...args: string[]): Promise<Entries> =>
      bare(await command(['state', verb, TOTALS.module, 'totals', '--json', ...args], trial.url))
    const seconds = {
      'state get': await secondsOf(async () => deepStrictEqual(await read('get', first[0]!.key), [first[0]])),
      'state scan, 100 keys': await secondsOf(async () =>
        deepStrictEqual(await read('scan'), first.slice(0, 100)),
      ),
      'state export': await secondsOf(async () =>
        strictEqual((await read('export')).filter(({ key }) => key.startsWith('customer')).length, keys),
      ),
    }

    const [ends, port] = [await writer.mark(), await freePort()]
    startMillrace(trial, ['--port', `${port}`], 'empty-disk')
    const restore = await secondsOf(() => trial.reach(ends))
    const lookUp = async (): Promise<void> => {
      for (const entry of first) {
        const response = await fetch(`http://127.0.0.1:${port}/api/state?store=totals&key=${entry.key}`)
        deepStrictEqual(bare(((await response.json()) as { entries: Entries }).entries), [entry])
      }
    }
    return { ...seconds, restore, [`${LOOKUPS} keys over HTTP, one by one`]: await secondsOf(lookUp) }
  })

export const deadLetters: Timing = (records, servers, options) => {
  const job = { ...TOTALS, module: 'bench/topologies/fragile-totals.ts' }
  return onLiveInput(servers, options, { keys: records, job }, async (trial, writer) => {
    const ends = await writer.eachKey()
    const broken = startMillrace(trial, ['--flood-count', '1000000'], 'state', { BROKEN: 'yes' })
    const keep = await secondsOf(() => trial.reach(ends))
    await broken.stop()
    startMillrace(trial)
    await trial.reach(await writer.mark())
    const dlq = (verb: string, ...args: string[]): Promise<{ replayed?: number }[]> =>
      command(['dlq', verb, job.module, '--json', ...args], trial.url)
    return {
      'run, where every record throws': keep,
      'dlq list': await secondsOf(async () => strictEqual((await dlq('list')).length, records)),
      'dlq replay': await secondsOf(async () =>
        strictEqual((await dlq('replay', '--all', '--wait', '1m'))[0]!.replayed, records),
      ),
    }
  })
}
