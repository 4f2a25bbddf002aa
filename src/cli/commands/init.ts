import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { MillraceError, messageOf } from '../../error.ts'
import type { ChangeOptions } from '../change-options.ts'
import { printChange } from '../print-change.ts'

const PACKAGE = resolve(import.meta.dirname, '../../..')
const TEMPLATE = join(PACKAGE, 'template')
/** What a folder may hold if Millrace has only just been installed there. */
const HARMLESS = /^(\..*|node_modules|package(-lock)?\.json|.*\.tgz|README.*|LICENSE.*)$/

/** Writes a new project. It replaces no file, and adds to a `package.json` that is there. */
export async function init(folder: string, options: ChangeOptions): Promise<void> {
  try {
    const present = existsSync(folder) ? readdirSync(folder) : []
    const other = present.find((name) => !HARMLESS.test(name))
    if (other !== undefined)
      throw new MillraceError(
        'FOLDER_NOT_EMPTY',
        `${folder} already has ${other}. Name a new folder: millrace init my-app`,
      )
    const files = new Map(
      readdirSync(TEMPLATE).map((name) => [name, readFileSync(join(TEMPLATE, name), 'utf8')]),
    )
    files.set('package.json', manifestFor(folder))
    // npm leaves a file of this name out of a package, so the template cannot hold it.
    if (!present.includes('.gitignore')) files.set('.gitignore', 'node_modules\nstate\n')
    if (!options.dryRun) {
      mkdirSync(folder, { recursive: true })
      for (const [name, text] of files) writeFileSync(join(folder, name), text)
    }
    const names = [...files.keys()].sort()
    const next = [
      ...(resolve(folder) === resolve() ? [] : [`cd ${folder}`]),
      'npm install',
      'npm test',
      'npm run dev',
    ]
    await printChange(options, { folder: resolve(folder), files: names }, [
      `${options.dryRun ? 'would write' : 'wrote'} ${names.join(', ')}. Next:`,
      ...next.map((step) => `  ${step}`),
    ])
  } catch (error) {
    if (error instanceof MillraceError) throw error
    throw new MillraceError('INIT_FAILED', `cannot make a project in ${folder}: ${messageOf(error)}`)
  }
}

function manifestFor(folder: string): string {
  const read = (from: string) => JSON.parse(readFileSync(join(from, 'package.json'), 'utf8'))
  const own = read(PACKAGE)
  const found = existsSync(join(folder, 'package.json')) ? read(folder) : {}
  // `npm init` leaves a test script that only fails.
  if (found.scripts?.test?.includes('no test specified')) delete found.scripts.test
  const manifest = {
    name: basename(resolve(folder))
      .toLowerCase()
      .replace(/[^a-z\d-]+/g, '-'),
    private: true,
    ...found,
    type: 'module',
    scripts: {
      test: 'node --test',
      dev: 'millrace dev topology.ts --input orders=orders.jsonl --key customer',
      start: 'millrace run topology.ts',
      ...found.scripts,
    },
    dependencies: { millrace: `file:${PACKAGE}`, zod: own.devDependencies.zod, ...found.dependencies },
  }
  return `${JSON.stringify(manifest, null, 2)}\n`
}
