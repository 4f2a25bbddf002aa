import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { freshFolder } from '../support/millrace.ts'

export const CHECKOUT = join(import.meta.dirname, '../..')

export function writeFiles(folder: string, files: Record<string, string>): string {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  return folder
}

/** A user's folder with these files, in which `millrace` is this checkout. */
export function project(files: Record<string, string>): string {
  const folder = writeFiles(freshFolder(), { 'package.json': '{ "type": "module" }', ...files })
  mkdirSync(join(folder, 'node_modules'))
  symlinkSync(CHECKOUT, join(folder, 'node_modules/millrace'))
  return folder
}

/** The text of a module whose topology has this body. */
export function moduleOf(body: string, id = 'shop'): string {
  return `import { json, text, topology } from 'millrace'\nexport default topology('${id}', (t) => {\n${body}\n})\n`
}

/** Variables that make Node run this code before the command. */
export function preload(code: string): { NODE_OPTIONS: string } {
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` }
}
