import { expect, test } from 'vitest'
import { conditionOf } from '../../src/pressure/condition.ts'

const GRAVEST_FIRST = [
  [{ halt: { cause: 'gone', bottleneck: 'source' } }, 'halted', 'source'],
  [{ isSinkDown: true }, 'paused', 'sink'],
  [{ stuck: { cause: 'disk', bottleneck: 'processing' } }, 'paused', 'processing'],
  [{ paused: 'orders/1' }, 'paused', 'source'],
  [{ isRamping: true }, 'recovering', 'sink'],
  [{ strain: 'latency' }, 'slowed', 'sink'],
  [{ overdue: { partition: 'orders/1', isRateLimited: true } }, 'slowed', 'source'],
  [{ isWaitingForSink: true }, 'healthy', 'sink'],
  [{ isBehind: true }, 'healthy', 'processing'],
  [{}, 'healthy', 'source'],
]

test('each sign decides over all milder ones', () => {
  for (const [index, [, state, bottleneck]] of GRAVEST_FIRST.entries()) {
    const signs = Object.assign({}, ...GRAVEST_FIRST.slice(index).map(([sign]) => sign))
    expect(conditionOf(signs)).toMatchObject({ state, bottleneck })
  }
})
