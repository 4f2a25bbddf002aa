import { execFileSync } from 'node:child_process'
import { beforeEach, expect, test, vi } from 'vitest'
import { AdaptiveParser } from '../../../src/formats/fast-json/adaptive-parser.ts'
import { compileReader } from '../../../src/formats/fast-json/compile-reader.ts'
import { scan } from '../../../src/formats/fast-json/scanner.ts'
import { parseJson } from '../../../src/formats/parse-json.ts'

vi.mock('../../../src/formats/fast-json/compile-reader.ts', { spy: true })
vi.mock('../../../src/formats/fast-json/scanner.ts', { spy: true })
vi.mock('../../../src/formats/parse-json.ts', { spy: true })

let parser: AdaptiveParser
beforeEach(() => {
  parser = new AdaptiveParser()
})

/** Parses `count` payloads and returns how often each path ran. */
function feed(count, recordAt) {
  vi.clearAllMocks()
  for (let i = 0; i < count; i++) {
    const bytes = Buffer.from(JSON.stringify(recordAt(i)))
    if (JSON.stringify(parser.parse(bytes, 0, bytes.length)) !== bytes.toString())
      expect.fail(`Misread ${bytes}`)
  }
  const [compiled, tried, general] = [compileReader, scan, parseJson].map((spy) => spy.mock.calls.length)
  return { compiled, tried, general }
}

function runNode(flag, body) {
  const script = `import { json } from '${import.meta.dirname}/../../../src/formats/json.ts'\n${body}`
  return execFileSync(process.execPath, [flag, '--input-type=module', '-e', script], { encoding: 'utf8' })
}

test('a few alternating shapes are compiled once', () => {
  expect(feed(1000, (i) => ({ id: i, [`kind${i % 4}`]: [i] }))).toEqual({
    compiled: 1,
    tried: 968,
    general: 32,
  })
})

test('a new shape is learnt after the old ones filled the room', () => {
  feed(100, (i) => ({ [`${'long'.repeat(40)}${i}`]: i }))
  feed(2000, (id) => ({ id }))
  expect(feed(1000, (id) => ({ id })).general).toBe(0)
})

test('shapes that never settle are seldom tried and seldom compiled', () => {
  const { compiled, tried } = feed(20_000, (i) => ({ [`field${i}`]: i }))
  expect(compiled).toBeLessThanOrEqual(7)
  expect(tried).toBeLessThan(400)
})

test('occasional strangers do not stop the fast path', () => {
  feed(100, (id) => ({ id }))
  expect(feed(5000, (i) => (i % 10 === 0 ? { [`field${i}`]: i } : { id: i })).general).toBe(500)
})

test('shapes that never settle stay off the general path where only some fields are wanted', () => {
  parser = new AdaptiveParser(() => new Map([['id', undefined]]))
  vi.clearAllMocks()
  for (let id = 0; id < 5000; id++) {
    const bytes = Buffer.from(JSON.stringify({ [`field${id}`]: [{ id: 'é' }], id }))
    if (parser.parse(bytes, 0, bytes.length).id !== id) expect.fail(`Misread ${bytes}`)
  }
  expect(parseJson.mock.calls.length).toBeLessThan(200)
})

test('it works where generating code is forbidden', () => {
  const body = `const { decode } = json()
    let sum = 0
    for (let i = 0; i < 200; i++) sum += decode(Buffer.from('{"a":1}'), 0, 7).a
    process.stdout.write(String(sum))`
  expect(runNode('--disallow-code-generation-from-strings', body)).toBe('200')
})

test('a kept string keeps neither its payload nor its fetch alive', () => {
  const body = `const { decode } = json()
    const kept = []
    for (let i = 0; i < 2000; i++) {
      const text = JSON.stringify({ a: 'a'.repeat(20) + i, b: 'b'.repeat(40) + i, c: 'é\\n'.repeat(9) + i, d: 'd'.repeat(50000) })
      const fetch = Buffer.from(text)
      const { a, b, c } = decode(fetch, 0, fetch.length)
      kept.push(a, b, c)
    }
    gc(), gc()
    const { heapUsed, arrayBuffers } = process.memoryUsage()
    process.stdout.write(JSON.stringify([kept.length, heapUsed + arrayBuffers]))`
  const [kept, bytes] = JSON.parse(runNode('--expose-gc', body))
  expect(kept).toBe(6000)
  expect(bytes).toBeLessThan(40e6)
})
