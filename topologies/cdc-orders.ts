import { asBigInt, asDecimal, asInstant, debezium, topology } from 'millrace'
import { z } from 'zod'

const id = z.transform(asBigInt())
const money = z.transform(asDecimal({ base64Scale: 2 }))

const Order = z.object({
  id,
  status: z.string(),
  total: money,
  placed_at: z.transform(asInstant()),
  notes: z.string(),
})
const Line = z.object({ order_id: id, line_no: z.number(), sku: z.string(), price: money })

// Mirrors two tables from Debezium. A line that comes before its order waits for it.
export default topology('cdc-orders', (t) => {
  t.setup(`create schema if not exists sales;
    create table if not exists sales.orders (
      id bigint primary key, status text not null, total numeric(12, 2) not null,
      placed_at timestamptz not null, notes text not null, position bigint not null);
    create table if not exists sales.order_lines (
      order_id bigint references sales.orders on delete cascade, line_no integer, sku text not null,
      price numeric(12, 2) not null, position bigint not null, primary key (order_id, line_no))`)

  // An update that leaves long notes as they were comes without them, and the stored ones stay.
  t.stream('erp.public.orders', { value: debezium(Order) }).upsert('sales.orders', {
    key: ['id'],
    version: 'position',
    deleted: (change) => change.deleted,
    row: ({ row, position }) => ({ ...row, position }),
  })

  t.stream('erp.public.order_lines', { value: debezium(Line) }).upsert('sales.order_lines', {
    key: ['order_id', 'line_no'],
    waitForParent: '15m',
    version: 'position',
    deleted: (change) => change.deleted,
    row: ({ row, position }) => ({ ...row, position }),
  })
})
