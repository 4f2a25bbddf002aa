import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { register as registerCommonJs } from 'tsx/cjs/api'
import { register as registerModules } from 'tsx/esm/api'
import type { Topology } from '../dsl/graph.ts'
import { MillraceError, messageOf } from '../error.ts'

/** Imports a module, TypeScript or not, and gives its default export. Types are not checked. */
export async function loadTopology(path: string): Promise<Topology> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) {
    throw new MillraceError(
      'MODULE_MISSING',
      `there is no file ${path}. Name the module that exports the topology`,
    )
  }
  registerModules()
  registerCommonJs()
  const module = await import(pathToFileURL(resolve(path)).href).catch((cause) => {
    throw new MillraceError('MODULE_FAILED', `cannot load ${path}: ${messageOf(cause)}`, { cause })
  })
  // Outside a package of type "module", TypeScript becomes CommonJS, whose exports are the default export.
  const topology = [module.default, module.default?.default].find(
    (value) => value?.kind === 'millrace.topology',
  )
  if (topology === undefined) {
    const message = `${path} exports no topology. Write: export default topology('my-application', (t) => { ... })`
    throw new MillraceError('TOPOLOGY_MISSING', message)
  }
  return topology
}
