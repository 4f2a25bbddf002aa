// Prints nanoseconds per record for json() and for JSON.parse. Each input runs in a process of its own.
import { execFileSync } from 'node:child_process'
import { randomInt, randomUUID } from 'node:crypto'
import { z } from 'zod'
import type { Format } from '../src/formats/format.ts'
import { json } from '../src/formats/json.ts'

const RECORDS = 20_000
const PASSES = 12

const Order = z.object({
  id: z.string(),
  customer: z.string(),
  status: z.string(),
  cents: z.number(),
  at: z.string(),
  sku: z.string(),
  quantity: z.number(),
  country: z.string(),
  channel: z.string(),
})

function pick(...choices: string[]): string {
  return choices[randomInt(choices.length)]!
}

function order(changes: object = {}): string {
  return JSON.stringify({
    id: randomUUID(),
    customer: `customer-${randomInt(100_000)}`,
    status: pick('paid', 'shipped', 'cancelled', 'new'),
    cents: randomInt(100_000),
    at: new Date(1.7e12 + randomInt(1e10)).toISOString(),
    sku: `sku-${randomInt(10_000)}`,
    quantity: randomInt(10),
    country: pick('DE', 'US', 'JP'),
    channel: pick('web', 'store', 'mobile'),
    ...changes,
  })
}

const INPUTS: Record<string, () => string> = {
  'flat order': () => order(),
  spaced: () => order().replaceAll('":', '": ').replaceAll(',', ', '),
  'nested, with arrays': () =>
    order({
      address: { city: pick('Berlin', 'Osaka'), zip: `${randomInt(1e5)}` },
      lines: Array.from({ length: randomInt(4) }, () => ({ item: randomInt(1e6), tags: ['a', 'bc'] })),
    }),
  'decimals, booleans, null': () =>
    order({ cents: -randomInt(1e6) / 100, gift: randomInt(2) > 0, note: null }),
  'non-ASCII': () => order({ customer: pick('Zoë Müller', '山田太郎', 'Ольга 🙂'), channel: 'café' }),
  escapes: () => order({ note: 'She said "no"\nand left' }),
  'a string of 2 kB': () => order({ note: 'lorem ipsum '.repeat(170) }),
  'four shapes in turn': () => order({ [pick('coupon', 'refund', 'gift', 'cents')]: 1 }),
  '17-digit doubles': () => order({ cents: Math.random() }),
  '64-bit integers': () =>
    order({ ref: 0 }).replace('"ref":0', `"ref":${2n ** 62n + BigInt(randomInt(1e9))}`),
  'shapes that never settle': () => order({ [`field${randomInt(1e9)}`]: 1 }),
}

function time(payloads: Buffer[], decode: Format<unknown>['decode']): string {
  const fetch = Buffer.concat(payloads)
  const lengths = payloads.map((payload) => payload.length)
  const kept: unknown[] = []
  let best = Infinity
  for (let pass = 0; pass < PASSES; pass++) {
    const began = performance.now()
    for (let i = 0, at = 0; i < RECORDS; at += lengths[i++]!)
      kept[i % 64] = decode(fetch, at, at + lengths[i]!)
    best = Math.min(best, performance.now() - began)
  }
  return ((best * 1e6) / RECORDS).toFixed(0)
}

function parse(bytes: Buffer, start: number, end: number): unknown {
  return JSON.parse(bytes.toString('utf8', start, end))
}

const input = process.argv[2]
if (input === undefined) {
  console.log('| Input | Bytes | `JSON.parse` | `json()` | `JSON.parse`, Zod | `json(Order)` |')
  for (const name of Object.keys(INPUTS)) {
    execFileSync(process.execPath, [...process.execArgv, import.meta.filename, name], { stdio: 'inherit' })
  }
} else {
  const payloads = Array.from({ length: RECORDS }, () => Buffer.from(INPUTS[input]!()))
  const size = Math.round(payloads.reduce((sum, payload) => sum + payload.length, 0) / RECORDS)
  const { validate } = Order['~standard']
  const checked: typeof parse = (bytes, start, end) => validate(parse(bytes, start, end))
  const times = [parse, json().decode, checked, json(Order).decode].map((decode) => time(payloads, decode))
  console.log(`| ${[input, size, ...times].join(' | ')} |`)
}
