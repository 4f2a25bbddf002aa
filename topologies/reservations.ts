import { json, output, topology } from 'millrace'
import { z } from 'zod'

const Command = z.discriminatedUnion('type', [
  z.object({
    type: z.enum(['restock', 'reserve']),
    sku: z.string(),
    id: z.string(),
    qty: z.int().positive(),
  }),
  z.object({ type: z.enum(['confirm', 'cancel']), sku: z.string(), id: z.string() }),
])
type Command = z.infer<typeof Command>

// A reservation holds stock for 15 minutes, unless it is confirmed or cancelled first.
export default topology('reservations', (t) => {
  t.setup(`create table if not exists stock (sku text primary key, free integer not null check (free >= 0));
    create table if not exists rejections (id text, sku text, type text)`)

  const { levels, rejections } = t
    .stream('commands', { value: json(Command) })
    .selectKey((command) => command.sku)
    .process('stock', {
      state: { initial: () => ({ free: 0, holds: new Map<string, number>() }) },
      outputs: { levels: output<number>(), rejections: output<Command>() },
      onDeadLetter: 'hold-key',
      onRecord(command, { state, emit, setTimer, cancelTimer }) {
        const held = state.holds.get(command.id)
        if (command.type === 'restock') {
          state.free += command.qty
        } else if (command.type === 'reserve') {
          if (held !== undefined) return
          if (command.qty > state.free) return emit.rejections(command)
          state.free -= command.qty
          state.holds.set(command.id, command.qty)
          setTimer(command.id, '15m')
        } else {
          if (held === undefined) return emit.rejections(command)
          if (command.type === 'cancel') state.free += held
          state.holds.delete(command.id)
          cancelTimer(command.id)
        }
        emit.levels(state.free)
      },
      onTimer(id, { state, emit }) {
        state.free += state.holds.get(id) ?? 0
        state.holds.delete(id)
        emit.levels(state.free)
      },
    })

  levels.upsert('stock', { key: 'sku', row: (free) => ({ free }) })
  rejections.insert('rejections', { row: ({ id, sku, type }) => ({ id, sku, type }) })
})
