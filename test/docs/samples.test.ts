import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test } from 'vitest'
import * as millrace from '../../src/index.ts'
import { CHECKOUT, project } from '../cli/project.ts'
import { endCommands } from '../support/millrace.ts'
import { run } from '../support/run.ts'

afterEach(endCommands)

const read = (file: string): string => readFileSync(join(CHECKOUT, file), 'utf8')
const GIVEN = read('test/docs/given.ts')
const NAMES = {
  millrace: Object.keys(millrace),
  'millrace/testing': ['testDriver'],
  './given.ts': [
    'z',
    'app',
    ...GIVEN.matchAll(/^export (?:declare )?(?:const|function) (\w+)/gm).map(([, name]) => name!),
  ],
}

/** A sample that does not import Millrace is a fragment, and gets every name that it does not declare. */
function moduleOf(sample: string): string {
  if (/^import .* from 'millrace(\/testing|\/worker)?'/m.test(sample)) return sample
  const isFree = (name: string): boolean => !new RegExp(`^const ${name}\\b`, 'm').test(sample)
  const imports = Object.entries(NAMES).map(
    ([from, names]) => `import { ${names.filter(isFree)} } from '${from}';`,
  )
  const body = sample.startsWith('onError:')
    ? `orders.mapAsync('call', async () => 1, { ${sample} })`
    : sample
  return imports.join('') + body
}

test('the code samples of the README and the manual compile against the package', async () => {
  const pages = ['README.md', ...readdirSync(join(CHECKOUT, 'docs')).map((name) => `docs/${name}`)]
  const samples = pages
    .filter((page) => page.endsWith('.md'))
    .flatMap((page) =>
      Array.from(read(page).matchAll(/^```ts\n(.*?)^```/gms), ([, sample], index) => [
        `${page.replace(/\W/g, '-')}-${index + 1}.ts`,
        moduleOf(sample!),
      ]),
    )
  expect(samples.length).toBeGreaterThan(20)
  const cwd = project({
    ...Object.fromEntries(samples),
    'given.ts': GIVEN,
    'tsconfig.json': read('template/tsconfig.json'),
    'topology.ts': read('template/topology.ts'),
    'topology.test.ts': read('template/topology.test.ts'),
    'customer-totals.ts': read('template/topology.ts'),
  })
  for (const name of ['zod', 'vitest', '@types'])
    symlinkSync(join(CHECKOUT, 'node_modules', name), join(cwd, 'node_modules', name))
  expect(await run(join(CHECKOUT, 'node_modules/.bin/tsc'), [], { cwd })).toBe('')
})
