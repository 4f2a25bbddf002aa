import { isAuction, isPerson, nexmark } from './nexmark.ts'

const STATES = new Set(['OR', 'ID', 'CA'])

/** Who in three states sells in one category. */
export default nexmark((events) => {
  const people = events
    .filter(isPerson)
    .filter((person) => STATES.has(person.state))
    .mapValues(({ name, city, state }) => ({ name, city, state }))
    .toTable('people')
  events
    .filter(isAuction)
    .filter((auction) => auction.category === 10)
    .mapValues((auction) => String(auction.seller))
    .toTable('sellers')
    .join('local-items', people, (_, person) => person, { on: (seller) => seller })
    .upsert('q3', { key: (auction) => ({ auction: Number(auction) }), row: (person) => person })
})
