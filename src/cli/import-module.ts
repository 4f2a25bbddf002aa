import { existsSync } from 'node:fs'
import { registerHooks } from 'node:module'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { register as registerCommonJs } from 'tsx/cjs/api'
import { register as registerModules } from 'tsx/esm/api'
import { messageOf } from '../error.ts'

/** Imports a user's file, TypeScript or not, under the tsconfig.json nearest to it. Types are not checked. */
export async function importModule(file: string): Promise<{ default?: unknown }> {
  // Only this variable reaches both of tsx's loaders, which would otherwise search from the working directory.
  const tsconfig = nearestTsconfig(dirname(file))
  if (tsconfig !== undefined) process.env.TSX_TSCONFIG_PATH ??= tsconfig
  registerModules()
  registerCommonJs()
  const url = pathToFileURL(file).href
  try {
    return await import(url)
  } catch (error) {
    if (!awaitsInCommonJs(error)) throw error
    return importAsEsm(`${url}?esm`)
  }
}

/** Whether a file failed to compile because it has a top-level await outside a package of type "module". */
export function awaitsInCommonJs(error: unknown): boolean {
  return messageOf(error).includes('Top-level await is currently not supported')
}

/** Node too takes a file for an ES module when it parses only as one. */
function importAsEsm(url: string): Promise<object> {
  registerHooks({
    resolve: (specifier, context, next) =>
      specifier === url ? { url, format: 'module', shortCircuit: true } : next(specifier, context),
  })
  return import(url)
}

function nearestTsconfig(folder: string): string | undefined {
  const file = join(folder, 'tsconfig.json')
  if (existsSync(file)) return file
  return dirname(folder) === folder ? undefined : nearestTsconfig(dirname(folder))
}
