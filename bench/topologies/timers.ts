import { bytes, output, topology } from 'millrace'

// Every key's timer is due at one moment, which lies after all the orders.
export default topology(process.env.APPLICATION!, (t) => {
  t.setup('create table fired (customer_id text)')
  const { fired } = t.stream('orders', { value: bytes(), idleAfter: '1d' }).process('alarms', {
    outputs: { fired: output<true>() },
    onRecord(_, { key, setTimer }) {
      if (key.startsWith('customer')) setTimer('due', Date.UTC(2025, 11, 1))
    },
    onTimer: (_, { emit }) => emit.fired(true),
  })
  fired.insert('fired', { row: (_, key) => ({ customer_id: key }) })
})
