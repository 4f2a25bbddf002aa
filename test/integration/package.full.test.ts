import { cpSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { CHECKOUT, writeFiles } from '../cli/project.ts'
import { endCommands, freshFolder } from '../support/millrace.ts'
import { run } from '../support/run.ts'
import { freshDatabase, sharedBrokers } from '../support/shared-servers.ts'
import { expectCustomerTotals, produceOrders } from './orders.ts'

beforeAll(produceOrders)
afterAll(endCommands)

const EXAMPLE = readFileSync(join(CHECKOUT, 'topologies/customer-totals.ts'), 'utf8')
const MISTAKES = `import { bytes, topology } from 'millrace'
topology('mistakes', (t) => {
  // @ts-expect-error a Buffer has no such field, which a type that had decayed to any would allow
  t.stream('a', { value: bytes() }).mapValues((value) => value.cents)
})`

/** Packing builds, and other tests use the checkout's dist/. */
function copyOfSources(): string {
  const folder = freshFolder()
  const names = 'bin docs src package.json package-lock.json tsconfig.json tsconfig.build.json .gitignore'
  for (const name of names.split(' ')) cpSync(join(CHECKOUT, name), join(folder, name), { recursive: true })
  return folder
}

async function tarball(): Promise<string> {
  const cwd = copyOfSources()
  symlinkSync(join(CHECKOUT, 'node_modules'), join(cwd, 'node_modules'))
  return join(cwd, (await run('npm', ['pack', '--silent'], { cwd })).trim())
}

async function gitUrl(): Promise<string> {
  const cwd = copyOfSources()
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false']
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Add all']])
    await run('git', args, { cwd })
  return `git+${pathToFileURL(cwd)}`
}

test.each([
  ['npm pack', 'commonjs', tarball],
  ['a git URL', 'module', gitUrl],
])(
  'installed from %s into a package of type %s, it has types and runs the example',
  async (_, type, source) => {
    const cwd = writeFiles(freshFolder(), {
      'package.json': JSON.stringify({ type }),
      'tsconfig.json': JSON.stringify({
        compilerOptions: { module: 'nodenext', strict: true, noEmit: true },
      }),
      'totals.ts': EXAMPLE,
      'mistakes.ts': MISTAKES,
    })
    await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await source(), 'zod@4'], {
      cwd,
    })
    expect(await run(join(CHECKOUT, 'node_modules/.bin/tsc'), [], { cwd })).toBe('')

    const env = { ...process.env, KAFKA_BROKERS: sharedBrokers().join(), DATABASE_URL: await freshDatabase() }
    await run(join(cwd, 'node_modules/.bin/millrace'), ['run', 'totals.ts', '--until-caught-up'], {
      cwd,
      env,
    })
    await expectCustomerTotals(env.DATABASE_URL)
  },
)
