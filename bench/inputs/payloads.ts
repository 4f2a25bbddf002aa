import { hash } from 'node:crypto'
import type { Random } from '../../test/simulation/world/random.ts'

/** Makes a record's value, which is worth `cents`. */
export type Payload = (cents: number, random: Random) => Record<string, unknown>

const NAMES = ['Zoë_Müller', '山田太郎', 'Ольга_Петрова', 'محمد_علي', 'Νίκος🙂']
const EXTRAS = ['coupon', 'refund', 'gift', 'device', 'referrer', 'campaign', 'tax', 'tip']

/** Hexadecimal digits, which compress to half, about as prose does. */
function noise(random: Random, length: number): string {
  return hash('shake128', `${random.next()}`, { outputLength: length / 2 })
}

/** About 200 bytes in 9 fields, as in the main job. */
export const order: Payload = (cents, random) => ({
  orderId: noise(random, 36),
  placedAt: new Date(1.7e12 + random.integer(0, 1e9)).toISOString(),
  status: random.pick(['placed', 'paid', 'shipped', 'delivered']),
  sku: `SKU-${random.integer(100_000, 100_019)}`,
  quantity: random.integer(1, 12),
  cents,
  currency: random.pick(['EUR', 'USD', 'GBP', 'JPY']),
  country: random.pick(['DE', 'US', 'GB', 'JP', 'FR', 'BR']),
  channel: random.pick(['web', 'android', 'ios', 'store']),
})

export const tiny: Payload = (cents) => ({ cents, n: 1 })

export const nested: Payload = (cents, random) => {
  const line = (price: number): object => ({ item: { sku: noise(random, 8), tags: ['a', 'bc'] }, price })
  const others = Array.from({ length: random.integer(0, 4) }, () => random.integer(0, cents >> 2))
  return {
    orderId: noise(random, 36),
    buyer: { name: noise(random, 12), address: { city: noise(random, 8), geo: [52.52, 13.405] } },
    lines: [...others, others.reduce((rest, price) => rest - price, cents)].map(line),
    payment: { card: { brand: 'visa', last4: '4242' }, captured: true },
  }
}

export const foreign: Payload = (cents, random) => ({
  ...order(cents, random),
  name: random.pick(NAMES),
  address: random.pick(['東京都千代田区丸の内1丁目', 'Königstraße 7, München', 'Тверская улица, 12']),
})

/** Any of 256 sets of optional fields, and any field may come first. */
export const mixed: Payload = (cents, random) => {
  const extras = EXTRAS.filter(() => random.integer(0, 1) === 0).map((name) => [
    name,
    random.pick([7, 'yes', null, { id: 1 }, [1, 2]]),
  ])
  const fields = [...Object.entries(order(cents, random)), ...extras]
  return Object.fromEntries([...fields.splice(random.integer(0, fields.length - 1), 1), ...fields])
}

export const decimal: Payload = (cents, random) => ({ ...order(cents, random), cents: cents / 100 })

export function withNote(bytes: number): Payload {
  return (cents, random) => ({ ...order(cents, random), note: noise(random, bytes) })
}

/** With the key and the position, these make a row of 30 columns. */
export const WIDE_FIELDS: string[] = ['n', 't'].flatMap((kind) =>
  Array.from({ length: 14 }, (_, i) => `${kind}${i}`),
)

export const wide: Payload = (cents, random) =>
  Object.fromEntries(
    WIDE_FIELDS.map((name) => [name, name < 't' ? random.integer(0, cents) : noise(random, 10)]),
  )
