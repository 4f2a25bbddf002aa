import { keyedOutput, keyValueStore, output } from '../../../src/index.ts'
import { folding, type Operator } from '../site.ts'

/** Holds a key's values back until it has been silent for a while, and lists them all at each tick. */
export const processor: Operator = (site) => {
  const from = site.stream((node) => site.gathered(node).isDirect && node.isExact)!
  const fold = folding(from)
  const { folded, ticks } = from.stream.process(site.name, {
    state: { initial: () => 0 },
    stores: { latest: keyValueStore<string, number>() },
    outputs: { folded: output<number>(), ticks: keyedOutput<string, number>() },
    onRecord(n, context) {
      context.state = fold(context.state, n)
      context.stores.latest.put(context.key, n)
      context.setTimer('silence', '2s')
    },
    onTimer(_, { state, key, stores, emit, clearState }) {
      emit.folded(state)
      stores.latest.delete(key)
      clearState()
    },
    punctuate: {
      every: '5s',
      run({ stores, emit }) {
        for (const [key, n] of stores.latest.range()) emit.ticks(key, n)
      },
    },
  })
  return [folded, ticks].map((stream) => ({ ...site.gathered(from), stream }))
}
