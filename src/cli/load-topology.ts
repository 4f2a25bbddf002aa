import { statSync } from 'node:fs'
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Topology } from '../dsl/graph.ts'
import { MillraceError, messageOf } from '../error.ts'
import { splitStages } from '../plan/stages.ts'
import { awaitsInCommonJs, importModule } from './import-module.ts'

/** The topology that a module exports by default. One that cannot run is refused before any server is asked. */
export async function loadTopology(path: string): Promise<Topology> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new MillraceError(
      'MODULE_MISSING',
      `there is no file ${path}. Name the module that exports the topology`,
    )
  }
  const module = await importModule(resolve(path)).catch((cause) => Promise.reject(loadFailure(path, cause)))
  // Outside a package of type "module", TypeScript becomes CommonJS, whose exports are the default export.
  const topology = [module.default, Object(module.default).default].find(
    (value) => value?.kind === 'millrace.topology',
  )
  if (topology === undefined) {
    const message = `${path} exports no topology. Write: export default topology('my-application', (t) => { ... })`
    throw new MillraceError('TOPOLOGY_MISSING', message)
  }
  splitStages(topology)
  return topology
}

function loadFailure(path: string, cause: unknown): MillraceError {
  const line = usersLine(cause)
  const place = line === undefined ? '' : ` (at ${line})`
  const advice = awaitsInCommonJs(cause) ? '. Set "type": "module" in package.json' : ''
  const code = cause instanceof MillraceError ? cause.code : 'MODULE_FAILED'
  return new MillraceError(code, `cannot load ${path}: ${messageOf(cause)}${place}${advice}`, { cause })
}

/** The innermost frame of the stack that is in neither Node, a dependency nor Millrace. */
function usersLine(error: unknown): string | undefined {
  const stack = error instanceof Error ? String(error.stack) : ''
  const own = dirname(import.meta.dirname) + sep
  for (const [, place, line] of stack.matchAll(/^ +at (?:async )?(?:.*? \()?(.+):(\d+):\d+\)?$/gm)) {
    const file = place!.startsWith('file:') ? fileURLToPath(place!) : place!
    if (isAbsolute(file) && !file.startsWith(own) && !file.includes('node_modules'))
      return `${relative('', file)}:${line}`
  }
  return undefined
}
