import { describe, expect, test } from 'vitest'
import { Trouble } from '../../src/error.ts'
import {
  json,
  keyedOutput,
  keyValueStore,
  output,
  sessionStore,
  topology,
  versionedStore,
  windowStore,
} from '../../src/index.ts'
import { Store } from '../../src/state/store.ts'
import { testDriver } from '../../src/testing/index.ts'

const NOW = 1_800_000_000_000
const appOf = (processor, topics = ['in']) =>
  topology('app', (t) => {
    const { out } = t
      .stream(topics, { value: json() })
      .process('p', { outputs: { out: output() }, ...processor })
    out.insert('out', { row: (value, key, { time }) => ({ key, value, time }) })
  })
const start = (processor, options = {}) => testDriver(appOf(processor), { now: NOW, ...options })
const values = (driver) => driver.rows('out').map(({ value }) => value)
const at = (time, value = time, key = 'a') => ({ key, value, time })

/** Gives what a script of calls to one store returns. Each call is a unit, with a lost disk before the last. */
async function script(store, calls, times = []) {
  await using driver = await start({
    stores: { store },
    onRecord([method, ...args], { stores, emit }) {
      const result = stores.store[method](...args)
      if (!['put', 'delete'].includes(method))
        emit.out([result instanceof Iterator ? [...result] : (result ?? 'none')])
    },
  })
  for (const [index, call] of calls.entries()) {
    if (index === calls.length - 1) await driver.restart({ loseDisk: true })
    await driver.send('in', at(times[index] ?? times.at(-1) ?? 0, call))
  }
  return [...values(driver).flat(1), ...driver.deadLetters().map(({ code }) => code)]
}

describe('state and outputs', () => {
  test('a throw leaves no trace in state, stores, timers or outputs', async () => {
    await using driver = await start({
      state: { initial: () => [] },
      stores: { seen: keyValueStore() },
      onRecord(n, { state, stores, emit, setTimer }) {
        state.push(n)
        stores.seen.put(n, true)
        setTimer(String(n), 10)
        emit.out(state)
        if (n === 2) throw new Error('two')
      },
      onTimer: (id, { emit }) => emit.out(id),
    })
    await driver.send('in', [at(1), at(2), at(10)])
    expect(values(driver)).toEqual([[1], [1, 10], '1', '10'])
    expect([...driver.store('p:seen').keys()]).toEqual([1, 10])
    expect(driver.deadLetters()).toMatchObject([{ offset: 1, step: 'process p', reason: 'two' }])
  })

  test('what is emitted is a copy, and a later step cannot reach the state or be caught', async () => {
    const app = topology('app', (t) => {
      const { lists } = t.stream('in', { value: json() }).process('p', {
        state: { initial: () => [] },
        outputs: { lists: output() },
        onRecord(n, { state, emit }) {
          try {
            emit.lists(state)
          } catch {}
          state.push(n)
        },
      })
      const taken = lists.mapValues((list) => (list.length === 2 ? list.fail() : list.splice(0)))
      taken.insert('out', { row: (value) => ({ value }) })
    })
    await using driver = await testDriver(app)
    await driver.send('in', [at(1), at(2), at(3)])
    expect([values(driver), driver.store('p').get('a')]).toEqual([
      [[], [1]],
      [1, 2],
    ])
  })

  test('records under new keys are repartitioned before state, and a state can be cleared or replaced', async () => {
    const app = topology('app', (t) => {
      const { pairs } = t.stream('in', { value: json() }).process('p', {
        state: { initial: () => 0 },
        outputs: { pairs: keyedOutput() },
        onRecord(_, context) {
          context.state += 1
          if (context.state < 2) return
          context.emit.pairs('all', 1)
          context.clearState()
        },
      })
      pairs.groupByKey().count('pairs')
    })
    await using driver = await testDriver(app, { partitions: 4 })
    await driver.send(
      'in',
      [...'abcdabcda'].map((key) => at(0, 0, key)),
    )
    expect([[...driver.store('pairs')], [...driver.store('p')]]).toEqual([[['all', 4]], [['a', 1]]])
  })

  test('a state of an earlier version is upgraded when it is read, and a newer one halts', async () => {
    const first = {
      state: { initial: () => 0 },
      onRecord: (n, context) => Object.assign(context, { state: context.state + n }),
    }
    const second = {
      state: { initial: () => ({ sum: 0 }), version: 2, migrate: { 2: (sum) => ({ sum }) } },
      onRecord: (n, { state, emit }) => emit.out(state.sum + n),
    }
    await using driver = await start(first)
    await driver.send('in', at(5))
    await driver.restart({ topology: appOf(second) })
    await driver.send('in', at(6))
    expect(values(driver)).toEqual([11])
    await driver.restart({ topology: appOf(first) })
    await expect(driver.send('in', at(7))).rejects.toMatchObject({ code: 'STATE_TOO_NEW' })
  })

  test('trouble with a store stops the task even if the callback catches it', async ({ onTestFinished }) => {
    await using driver = await start({
      stores: { seen: keyValueStore() },
      onRecord(_, { stores }) {
        try {
          stores.seen.get('x')
        } catch {}
      },
    })
    const { get } = Store.prototype
    onTestFinished(() => void Object.assign(Store.prototype, { get }))
    Store.prototype.get = () => {
      throw new Trouble('STATE_DAMAGED', 'damaged')
    }
    await expect(driver.send('in', at(1))).rejects.toMatchObject({ code: 'STATE_DAMAGED' })
  })

  test('a context that is kept serves no longer', async () => {
    const kept = []
    await using driver = await start({ onRecord: (_, context) => void kept.push(context) })
    await driver.send('in', at(1))
    expect(() => kept[0].emit.out(1)).toThrow('after its callback had returned')
  })

  test.each([
    ['TIMER_INVALID', ({ setTimer }) => setTimer('t', new Date(Number.NaN))],
    ['TIMER_INVALID', ({ setTimer }) => setTimer(7, '1m')],
    ['EMIT_INVALID', ({ emit }) => emit.out()],
    ['STATE_VALUE_MISSING', ({ stores }) => stores.all.put('k', undefined)],
  ])('%s makes a dead letter (%#)', async (code, act) => {
    await using driver = await start({
      stores: { all: keyValueStore() },
      onRecord: (_, context) => act(context),
      onTimer() {},
    })
    await driver.send('in', at(1))
    expect(driver.deadLetters()).toMatchObject([{ code }])
  })
})

describe('stores', () => {
  test('key-value: ranges and prefixes of text and of arrays', async () => {
    const keys = ['a', 'ab', 'b', '\0a', '\0ab', ['x', 2], ['x', 10], ['xy', 1]]
    const calls = [
      ...keys.map((key, index) => ['put', key, index]),
      ['delete', 'b'],
      ['get', 'b'],
      ['range', 'a', 'ab'],
      ['range', 'ab'],
      ['prefix', 'a'],
      ['prefix', '\0a'],
      ['prefix', ['x']],
    ]
    const entries = (...indexes) => indexes.map((index) => [keys[index], index])
    expect(await script(keyValueStore(), calls)).toEqual([
      'none',
      entries(0),
      entries(1),
      entries(0, 1),
      entries(3, 4),
      entries(5, 6),
    ])
  })

  test('window: entries by time, which go once they have been kept long enough', async () => {
    const calls = [
      ['put', 'k', 20, 'b'],
      ['put', 'k', 10, 'a'],
      ['put', 'k2', 15, 'c'],
      ['range', 'k', 10, 20],
      ['get', 'k', 10],
      ['range', 'k'],
    ]
    expect(await script(windowStore({ keep: '100ms' }), calls, [0, 0, 0, 0, 110])).toEqual([
      [[10, 'a']],
      'a',
      [[20, 'b']],
    ])
  })

  test('session: those that touch a span', async () => {
    const [a, b, c] = [
      { start: 0, end: 5 },
      { start: 10, end: 20 },
      { start: 30, end: 30 },
    ]
    const calls = [
      ['put', 'k', a, 1],
      ['put', 'k', b, 2],
      ['put', 'k', c, 3],
      ['touching', 'k', 5, 10],
      ['delete', 'k', b],
      ['touching', 'k'],
    ]
    expect(await script(sessionStore({ keep: '100ms' }), calls, [0, 0, 0, 105])).toEqual([
      [
        [a, 1],
        [b, 2],
      ],
      [[c, 3]],
    ])
  })

  test('versioned: the value as of a time, and a dead letter for one before the history', async () => {
    const calls = [
      ['put', 'k', 'new', 200],
      ['put', 'k', 'old', 150],
      ['get', 'k', 199],
      ['get', 'k', 149],
      ['put', 'k', 'lost', 50],
      ['get', 'k'],
    ]
    expect(await script(versionedStore({ keep: '100ms' }), calls, [200])).toEqual([
      { value: 'old', time: 150 },
      'none',
      { value: 'new', time: 200 },
      'LATE',
    ])
  })
})

describe('timers', () => {
  const alarms = {
    onRecord: ([id, when, clock], { setTimer, cancelTimer }) =>
      when ? setTimer(id, when, clock) : cancelTimer(id),
    onTimer(id, { emit }) {
      emit.out(id)
      if (id === 'bad') throw new Error(id)
    },
  }

  test('each fires once, in order of time, through restarts; it can be replaced and cancelled', async () => {
    await using driver = await start(alarms, { partitions: 1 })
    const sets = [
      ['late', 30],
      ['moved', 5],
      ['moved', '20ms'],
      ['gone', 10],
      ['gone'],
      ['bad', 15],
      ['early', 10],
    ]
    await driver.send('in', [...sets.map((set) => at(0, set)), at(0, ['early', 12], 'b')])
    await driver.restart({ loseDisk: true })
    await driver.send('in', at(20, ['none']))
    await driver.restart({ workers: 2 })
    await driver.send('in', at(99, ['none']))
    expect(driver.rows('out').map(Object.values)).toEqual([
      ['a', 'early', 10],
      ['b', 'early', 12],
      ['a', 'moved', 20],
      ['a', 'late', 30],
    ])
    expect(driver.deadLetters()).toMatchObject([{ offset: -1, reason: 'bad' }])
  })

  test('the wall clock needs no input, and event time passes only once input has been quiet', async () => {
    await using driver = await start(alarms)
    await driver.send('in', [at(NOW, ['event', '10s']), at(NOW, ['wall', '10s', 'wall'])])
    await driver.advance('9s')
    await driver.restart()
    expect(values(driver)).toEqual([])
    await driver.advance('1s')
    expect(values(driver)).toEqual(['wall'])
    await driver.advance('51s')
    expect(values(driver)).toEqual(['wall', 'event'])
  })

  test('after a restart, the backlog of one input drains and holds a timer back while another is at its end', async () => {
    const app = appOf(alarms, ['in', 'cancels'])
    await using driver = await testDriver(app, { now: NOW })
    await driver.send('in', [at(0, ['cancelled', 100]), at(0, ['kept', 100])])
    await driver.queue('in', at(500, ['none']))
    await driver.queue('cancels', [at(50, ['none']), at(99, ['cancelled'])])
    await driver.restart()
    await driver.settle()
    expect(values(driver)).toEqual(['kept'])
  })

  test('many that are due at once drain over several commits', async () => {
    await using driver = await start(alarms, { settings: { batchSize: 100 } })
    await driver.send(
      'in',
      Array.from({ length: 1000 }, (_, n) => at(0, [String(n), 10], `k${n}`)),
    )
    await driver.send('in', at(10, ['none']))
    expect(new Set(values(driver)).size).toBe(1000)
    expect(values(driver)).toHaveLength(1000)
  })

  test.each([
    ['event', [1000, 2000, 3000, 10_000]],
    ['wall', [NOW + 1000, NOW + 2000, NOW + 3000]],
  ])('punctuation in %s time keeps to multiples, and missed ticks fire as one', async (clock, expected) => {
    const run = ({ emit, time }) => emit.out('tick', time)
    await using driver = await start({
      outputs: { out: keyedOutput() },
      onRecord() {},
      punctuate: { every: '1s', clock, run },
    })
    for (const time of [1500, 1999, 2000, 9500, 9600, 10_001]) {
      await driver.send('in', at(time))
      await driver.advance('500ms')
      await driver.restart()
    }
    expect(values(driver)).toEqual(expected)
  })
})

test.each([
  ['the onRecord of p must be a function', {}],
  ['must be made by output()', { onRecord() {}, outputs: { out: 1 } }],
  ['must be made by keyValueStore', { onRecord() {}, stores: { all: {} } }],
  ['the keep of store all of p must be a duration', { onRecord() {}, stores: { all: windowStore({}) } }],
  ["can only be 'hold-key'", { onRecord() {}, onDeadLetter: 'hold' }],
  ['has no option "onTimers"', { onRecord() {}, onTimers() {} }],
])('a mistake is refused: %s', (message, processor) => {
  expect(() => appOf(processor)).toThrow(message)
})
