import { randomInt } from 'node:crypto'
import { order, pick } from './order.ts'

/** Kinds of JSON payload, by name. */
export const INPUTS: Record<string, () => string> = {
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
