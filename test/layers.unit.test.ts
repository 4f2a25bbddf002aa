import { spawnSync } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { endCommands, freshFolder } from './support/millrace.ts'

const ROOT = join(import.meta.dirname, '..')
/** From the outside in. */
const LAYERS = [
  ['admin', 'cli', 'control', 'embed', 'testing'],
  ['embedded', 'feeds', 'kafka', 'outbox', 'postgres', 'queries', 'report', 'spool'],
  ['engine'],
  ['operators'],
  ['dsl', 'formats', 'plan', 'pressure', 'state'],
]
const FOLDERS = LAYERS.flat()
const depthOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder))

afterAll(endCommands)

test('every folder of the source is in a layer', () => {
  const entries = readdirSync(join(ROOT, 'src'), { withFileTypes: true })
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name)
  expect(folders.sort()).toEqual(FOLDERS.toSorted())
})

test('the linter refuses just the imports that point outward', () => {
  const tree = freshFolder()
  const { overrides } = JSON.parse(readFileSync(join(ROOT, 'biome.json'), 'utf8'))
  writeFileSync(join(tree, 'biome.json'), JSON.stringify({ overrides }))
  const outward = []
  const add = (folder, name, specifier, isOutward) => {
    mkdirSync(join(tree, 'src', folder), { recursive: true })
    writeFileSync(join(tree, 'src', folder, `${name}.ts`), `export { it } from '${specifier}'\n`)
    if (isOutward) outward.push(`src/${folder}/${name}.ts`)
  }
  for (const from of FOLDERS) {
    for (const to of FOLDERS) {
      add(from, to, `../${to}/it.ts`, depthOf(to) < depthOf(from))
      add(`${from}/inner`, to, `../../${to}/inner/it.ts`, depthOf(to) < depthOf(from))
    }
    add(from, 'port', '../engine/ports/it.ts', false)
    add(from, 'pg', 'pg', depthOf(from) >= depthOf('engine'))
    add(from, 'kafka-client', '@platformatic/kafka', depthOf(from) >= depthOf('engine'))
  }
  const args = ['lint', '--reporter=github', '--max-diagnostics=none', 'src']
  const { stdout } = spawnSync(join(ROOT, 'node_modules/.bin/biome'), args, { cwd: tree, encoding: 'utf8' })
  const refused = Array.from(stdout.matchAll(/noRestrictedImports,file=.*?(src\/[^,]+)/g), ([, file]) => file)
  expect(refused.sort()).toEqual(outward.sort())
})
