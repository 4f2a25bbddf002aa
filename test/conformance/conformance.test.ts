import { readFileSync } from 'node:fs'
import { beforeAll, describe, expect, test } from 'vitest'
import { Random } from '../simulation/world/random.ts'
import type { Outcome, Suite } from './case.ts'
import { runOnMillrace } from './millrace-side.ts'
import { runOnStreams, type Trial } from './streams-side.ts'

const SEEDS = Number(process.env.CONFORMANCE_SEEDS ?? 2)
const MANUAL = readFileSync(new URL('../../docs/kafka-streams.md', import.meta.url), 'utf8')
const suites = import.meta.glob<Suite>('./cases/*.ts', { eager: true, import: 'default' })

const trials: Trial[] = []
let outcomes: (Outcome | string)[]

beforeAll(async () => {
  outcomes = await runOnStreams(trials)
}, 600_000)

/** Adds a trial to the one run of the JVM, and gives a way to its outcome. */
function onStreams(trial: Trial): () => Outcome {
  const index = trials.push(trial) - 1
  return () => {
    const outcome = outcomes[index]
    if (typeof outcome === 'string') throw new Error(outcome)
    return outcome
  }
}

function expectInManual(difference: string): void {
  const firstCells = MANUAL.split('\n').map((line) => line.split('|')[1]?.trim())
  expect(firstCells).toContain(difference)
}

for (const { java: suite, agreements, differences } of Object.values(suites)) {
  describe(suite, () => {
    for (const [number, { name, java, millrace, input, refusesAlike, except }] of agreements.entries()) {
      for (let seed = 1; seed <= SEEDS; seed++) {
        const records = input(new Random(1000 * number + seed))
        const streams = onStreams({ suite, method: java, input: records })
        test(`agree: ${name}, seed ${seed}`, async () => {
          const [ours, theirs] = [await runOnMillrace(millrace, records), streams()]
          expect(theirs.outputs.out?.length).toBeGreaterThan(5)
          if (except !== undefined) {
            expectInManual(except.difference)
            ours.outputs.out = except.rule(ours.outputs.out)
          }
          expect(ours.outputs).toEqual(theirs.outputs)
          expect(ours.codes.filter((code) => code !== 'KEY_MISSING' && code !== 'LATE')).toEqual([])
          if (refusesAlike) expect(ours.refused).toBe(theirs.refused)
        })
      }
    }

    for (const {
      name,
      java,
      millrace,
      input,
      streamsGives,
      millraceGives,
      deadLetters = [],
    } of differences) {
      const streams = onStreams({ suite, method: java, input })
      test(`differ: ${name}`, async () => {
        const ours = await runOnMillrace(millrace, input)
        expect(streams().outputs.out ?? []).toEqual(streamsGives)
        expect(ours.outputs.out ?? []).toEqual(millraceGives)
        expect(ours.codes).toEqual(deadLetters)
        expect([millraceGives, deadLetters]).not.toEqual([streamsGives, []])
        expectInManual(name)
      })
    }
  })
}
