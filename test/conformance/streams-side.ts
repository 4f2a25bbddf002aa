import { globSync, mkdtempDisposableSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { runJava } from '../support/java.ts'
import type { Input, Outcome } from './case.ts'

export interface Trial {
  suite: string
  method: string
  input: Input[]
}

/** Runs all the trials on Kafka Streams' own test driver, in one JVM. A trial that throws gives its error as text. */
export async function runOnStreams(trials: Trial[]): Promise<(Outcome | string)[]> {
  using state = mkdtempDisposableSync(join(tmpdir(), 'millrace-conformance-'))
  const printed = await runJava('Conformance', [], {
    sources: globSync(join(import.meta.dirname, 'java/*.java')).sort(),
    input: JSON.stringify(trials),
    env: { ...process.env, STATE_DIR: state.path },
    logLevel: 'error',
  })
  return JSON.parse(printed)
}
