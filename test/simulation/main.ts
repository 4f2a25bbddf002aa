import { Command, InvalidArgumentError } from 'commander'
import { messageOf } from '../../src/error.ts'
import { simulate } from './simulate.ts'
import { FAULTS, SITUATIONS } from './world/faults.ts'

function count(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be from 1 to 999999999.')
  return Number(text)
}

const { seeds, from, trace } = new Command('npm run simulate --')
  .description('Runs the engine through seeded faults, and checks it against a model.')
  .option('--seeds <count>', 'how many seeds to run', count, 1000)
  .option('--from <seed>', 'the first seed', count, 1)
  .option('--trace', 'print all that happens')
  .parse()
  .opts()

const struck = new Map([...FAULTS, ...SITUATIONS].map((name) => [name, 0]))
let failed = 0
for (let seed = from; seed < from + seeds; seed++) {
  try {
    const tally = await simulate(seed, trace ? console.log : undefined)
    for (const name of tally.keys()) struck.set(name, struck.get(name)! + 1)
  } catch (error) {
    failed++
    console.error(messageOf(error))
  }
}

console.log('Passing seeds in which each came about while work was unfinished:')
for (const [name, times] of struck) console.log(`${String(times).padStart(8)}  ${name}`)
console.log(`${seeds - failed} of ${seeds} seeds passed.`)
process.exitCode = failed === 0 ? 0 : 1
