import { text } from '../../../src/index.ts'
import type { Agreement, Suite } from '../case.ts'
import { randomInput, records, TEXT } from '../inputs.ts'

export const has = (value, letter) => value?.includes(letter) ?? false
export const initial = (value) => (value === null || has(value, 'z') ? null : value[0])

/** Takes the stream of `in`, and gives the one for `out`. */
const step = (java, build): Agreement => ({
  name: java,
  java,
  input: randomInput,
  millrace: (t) => build(t.stream('in', TEXT)).to('out', TEXT),
})

const REPARTITION = step('repartition', (stream) => stream.selectKey(initial).repartition('again'))

const twoTopics = (random) => randomInput(random, { topics: ['in', 'other'] })

export default {
  java: 'StreamCases',
  agreements: [
    step('filter', (stream) => stream.filter((value) => !has(value, 'x'))),
    step('mapValues', (stream) =>
      stream.mapValues((value, key) => (has(value, 'x') ? null : `${key}:${value}`)),
    ),
    step('map', (stream) => stream.map((value, key) => [value, key])),
    step('flatMap', (stream) =>
      stream.flatMap((value, key) =>
        has(value, 'x')
          ? []
          : [
              [value, key],
              [key, value],
            ],
      ),
    ),
    step('flatMapValues', (stream) =>
      stream.flatMapValues((value) => (has(value, 'x') ? [] : [`${value}1`, `${value}2`])),
    ),
    step('selectKey', (stream) => stream.selectKey(initial)),
    step('peek', (stream) => {
      let seen = 0
      return stream.peek(() => void seen++).mapValues((value) => `${seen}:${value}`)
    }),
    {
      ...REPARTITION,
      except: {
        difference: 'No key, at `repartition`',
        rule: (outputs) => outputs.filter(([key]) => key !== null),
      },
    },
    {
      name: 'split',
      java: 'split',
      input: randomInput,
      millrace(t) {
        const { x, a, rest } = t
          .stream('in', TEXT)
          .split({ x: (value) => has(value, 'x'), a: (_, key) => key === 'a' })
        x.to('out', TEXT)
        a.to('out2', TEXT)
        rest.to('out3', TEXT)
      },
    },
    {
      name: 'merge',
      java: 'merge',
      input: twoTopics,
      millrace(t) {
        const other = t.stream('other', TEXT).mapValues((value) => `other ${value}`)
        t.stream('in', TEXT).merge(other).to('out', TEXT)
      },
    },
    {
      name: 'several topics as one source',
      java: 'severalTopics',
      input: twoTopics,
      millrace: (t) => t.stream(['in', 'other'], TEXT).to('out', TEXT),
    },
    {
      name: 'one stream into several steps',
      java: 'severalSteps',
      input: randomInput,
      millrace(t) {
        const stream = t.stream('in', TEXT)
        stream.mapValues((value) => `first ${value}`).to('out', TEXT)
        stream.mapValues((value) => `second ${value}`).to('out', TEXT)
      },
    },
  ],
  differences: [
    {
      name: 'No key, at `repartition`',
      java: 'repartition',
      millrace: REPARTITION.millrace,
      input: records(['a', 'z', 1]),
      streamsGives: [],
      millraceGives: [[null, 'z', 1]],
    },
    {
      name: 'A tombstone in a stream',
      java: 'mapValues',
      millrace: (t) =>
        t
          .stream('in', { value: text() })
          .mapValues((value, key) => `${key}:${value}`)
          .to('out', TEXT),
      input: records(['a', null, 1]),
      streamsGives: [['a', 'a:null', 1]],
      millraceGives: [['a', null, 1]],
    },
  ],
} satisfies Suite
