import { expect, test } from 'vitest'
import { testDriver } from '../../src/testing/index.ts'
import app from '../../topologies/reservations.ts'

test('stock is held, confirmed, given back and never oversold', async () => {
  await using driver = await testDriver(app, { partitions: 3 })
  const send = (type, id, qty?) => driver.send('commands', { key: id, value: { type, sku: 'nail', id, qty } })
  await send('restock', 'r', 10)
  for (const id of ['kept', 'kept', 'cancelled', 'forgotten', 'refused']) await send('reserve', id, 3)
  expect(driver.rows('stock')).toEqual([{ sku: 'nail', free: 1 }])

  await send('confirm', 'kept')
  await send('cancel', 'cancelled')
  await driver.restart({ loseDisk: true })
  await driver.advance('14m')
  expect(driver.rows('stock')).toEqual([{ sku: 'nail', free: 4 }])
  await driver.advance('2m')
  await send('confirm', 'forgotten')
  expect(driver.rows('stock')).toEqual([{ sku: 'nail', free: 7 }])
  expect(driver.rows('rejections').map(({ id }) => id)).toEqual(['refused', 'forgotten'])
})
