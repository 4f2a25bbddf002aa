import { mkdir, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { freshFolder } from '../../test/support/millrace.ts'
import { run } from '../../test/support/run.ts'
import { secondsOf, type Timing } from './timing.ts'

const ROOT = join(import.meta.dirname, '../..')
const FLAGS = '--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target esnext'.split(' ')

/** Ten steps, each of whose types follows from the one before. */
const tenSteps = (n: number): string => `
    .filter((order) => order.cents > ${n})
    .mapValues((order) => ({ ...order, step${n}: order.cents }))
    .join('join${n}', rates, (order, { rate }) => ({ ...order, cents: order.step${n} * rate }))
    .groupBy('by${n}', (order) => order.status)
    .aggregate('sum${n}', () => ({ cents: 0, most${n}: 0 }), (sum, order) => ({ ...sum, cents: sum.cents + order.cents }))
    .toStream()
    .groupByKey()
    .reduce('most${n}', (most, next) => (next.cents > most.cents ? next : most))
    .toStream()
    .map((sum, status) => [status, { ...sum, status }])`

/** Checks the types of one chain of steps, as a user's project does against the built package. */
export const compiler: Timing = async (steps) => {
  const dir = freshFolder()
  await mkdir(join(dir, 'node_modules'))
  await symlink(ROOT, join(dir, 'node_modules/millrace'))
  await symlink(join(ROOT, 'node_modules/zod'), join(dir, 'node_modules/zod'))
  const source = `import { json, topology } from 'millrace'
import { z } from 'zod'
export default topology('long', (t) => {
  const rates = t.table('rates', { value: json(z.object({ rate: z.number() })) })
  t.stream('orders', { value: json(z.object({ status: z.string(), cents: z.number() })) })
    ${Array.from({ length: steps / 10 }, (_, n) => tenSteps(n)).join('')}
    // @ts-expect-error The types have come all the way.
    .insert('results', { row: (sum) => ({ cents: sum.missing }) })
})`
  const file = join(dir, 'long.mts')
  await writeFile(file, source)
  return { tsc: await secondsOf(() => run(join(ROOT, 'node_modules/.bin/tsc'), [...FLAGS, file])) }
}
