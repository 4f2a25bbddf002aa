import { join } from 'node:path'
import { run } from './run.ts'

/** Builds `dist/`, which the command and the example topologies load. Types are `npm run typecheck`'s job. */
export default async function setup(): Promise<void> {
  await run('npm', ['run', 'build', '--', '--noCheck'], { cwd: join(import.meta.dirname, '../..') })
}
