import { expect, test } from 'vitest'
import { refusalOf } from '../../src/admin/guard.ts'

const token = { value: 'se:same' }
const basic = (text) => `Basic ${btoa(text)}`
const statusOf = async (settings, headers, isOpen = false) =>
  (await refusalOf(settings, headers, isOpen))?.status ?? 200

test('on loopback, only a loopback name is answered', async () => {
  const settings = { host: '127.0.0.1' }
  for (const host of ['localhost:9464', '127.0.0.1:9464', '[::1]:9464', 'LOCALHOST'])
    expect(await statusOf(settings, { host })).toBe(200)
  for (const host of ['example.com', 'localhost.example.com', '127.0.0.1.example.com:9464', '', undefined])
    for (const isOpen of [true, false]) expect(await statusOf(settings, { host }, isOpen)).toBe(403)
})

test('bound elsewhere, only probes and metrics are served without a token', async () => {
  const headers = { host: 'localhost' }
  expect(await statusOf({ host: '0.0.0.0' }, headers)).toBe(403)
  expect(await statusOf({ host: '0.0.0.0' }, { host: 'worker-0' }, true)).toBe(200)
  expect(await statusOf({ host: '0.0.0.0', token }, headers, true)).toBe(200)
})

test.each(['0.0.0.0', '127.0.0.1'])('on %s, a token that is set is wanted for all else', async (host) => {
  const given = (authorization) => statusOf({ host, token }, { host: 'localhost', authorization })
  for (const right of ['Bearer se:same', basic('any:se:same')]) expect(await given(right)).toBe(200)
  for (const wrong of [undefined, 'Bearer ', 'Bearer se', 'se:same', basic('se:same')])
    expect(await given(wrong)).toBe(401)
})
