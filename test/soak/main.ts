import { randomInt } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import Table from 'cli-table3'
import { Command } from 'commander'
import { count } from '../../src/cli/option-values.ts'
import { Random } from '../simulation/world/random.ts'
import { FAULTS } from './faults.ts'
import { AUTOVACUUM_NAPTIME, RECORDS_PER_SECOND, Rig } from './rig.ts'
import { brokenBounds, peaks, type Sample, takeSample } from './samples.ts'

const SAMPLE_MS = 1000
const REPORT_ROWS = 10
const FAULT_LIMIT_MS = 180_000
/** How often a fault strikes before the workers have recovered from the one before. */
const OVERLAP = 0.4

const { minutes, seed } = new Command('npm run soak --')
  .description('Mixes faults at random under steady load on real servers, and checks results and growth.')
  .option('--minutes <count>', 'how long to go on', count(240), 20)
  .option('--seed <number>', 'picks the faults, though not their exact timing', count(1e9), randomInt(1, 1e9))
  .parse()
  .opts()

console.log(`Seed ${seed}: ${RECORDS_PER_SECOND} records a second, autovacuum every ${AUTOVACUUM_NAPTIME}.`)
const rig = await Rig.start()
const struck = new Map(Object.keys(FAULTS).map((name) => [name, 0]))
const samples: Sample[] = []
try {
  await rig.settle()
  const sampler = setInterval(
    () =>
      takeSample(rig).then(
        (sample) => samples.push(sample),
        () => {},
      ),
    SAMPLE_MS,
  )
  await strikeUntil(performance.now() + minutes * 60_000).finally(() => clearInterval(sampler))
  await rig.settle()
  await rig.stopInput()
  await rig.job.caughtUp()
  process.exitCode = (await report()) ? 0 : 1
} catch (error) {
  for (const { worker } of rig.seats) console.error(`Worker ${worker.pid}:\n${worker.log().slice(-4000)}`)
  console.error(error)
  process.exitCode = 1
} finally {
  await rig.stop()
}

async function strikeUntil(end: number): Promise<void> {
  const random = new Random(seed)
  while (performance.now() < end) {
    const name = random.pick(Object.keys(FAULTS))
    console.log(`${new Date().toISOString()}  ${name}`)
    const overdue = sleep(FAULT_LIMIT_MS, true, { ref: false })
    if (await Promise.race([FAULTS[name]!(rig, random).then(() => false), overdue])) {
      throw new Error(`The fault "${name}" did not end`)
    }
    struck.set(name, struck.get(name)! + 1)
    if (!random.chance(OVERLAP)) await rig.settle()
    await sleep(random.integer(0, 2000))
  }
}

/** Prints the outcome, and gives whether the run has passed. */
async function report(): Promise<boolean> {
  const style = { head: [], border: [], compact: true }
  const faults = new Table({ head: ['Fault', 'Times'], style })
  faults.push(...struck)
  const growth = new Table({
    head: ['Records', 'Oldest worker, MB', 'Largest worker, MB', 'Own tables, MB'],
    style,
  })
  const stride = Math.ceil(samples.length / REPORT_ROWS)
  for (let from = 0; from < samples.length; from += stride) {
    growth.push(Object.values(peaks(samples.slice(from, from + stride))).map(Math.round))
  }
  const differences = await rig.job.differences()
  const { length: deadLetters } = await rig.job.query('select from millrace.dead_letters')
  const failures = [...differences.slice(0, 10), ...brokenBounds(samples)]
  if (deadLetters > 0) failures.push('an outage has made dead letters')

  const total = struck.values().reduce((sum, times) => sum + times)
  console.log(`${faults}\nPeaks over time. Memory is anonymous memory.\n${growth}`)
  console.log(
    `${rig.job.traffic.confirmed} records, ${total} faults, ${differences.length} keys that differ from the recount, ${deadLetters} dead letters.`,
  )
  console.log(failures.length === 0 ? 'Passed.' : `Failed:\n${failures.join('\n')}`)
  return failures.length === 0
}
