import { asBigInt, json, topology } from 'millrace'
import { z } from 'zod'

const Update = z.object({
  eventId: z.string(),
  type: z.enum(['order', 'stock', 'payment']),
  id: z.string(),
  version: z.transform(asBigInt()),
  deleted: z.boolean().default(false),
  data: z.record(z.string(), z.unknown()).optional(),
})

// The systems that send these resend and reorder them, on any partition and under any key.
export default topology('entity-sync', (t) => {
  t.setup(`create table if not exists entities (
    type text, id text, version bigint not null, data jsonb not null, primary key (type, id))`)
  t.setup(`create table if not exists entity_history (
    event_id text not null, type text not null, id text not null, version bigint not null)`)

  const updates = t.stream('entity-updates', { value: json(Update) })

  // The version makes a resent update harmless here, however late it comes.
  updates.upsert('entities', {
    key: ['type', 'id'],
    version: 'version',
    deleted: (update) => update.deleted,
    row: ({ type, id, version, data }) => ({ type, id, version, data: data ?? {} }),
  })

  // An append has no version to go by, so it needs the dedup log.
  updates.insert('entity_history', {
    once: { name: 'history', id: (update) => update.eventId, keep: '30d' },
    row: ({ eventId, type, id, version }) => ({ event_id: eventId, type, id, version }),
  })
})
