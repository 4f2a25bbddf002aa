import { expect, test } from 'vitest'
import { hopping, json } from '../../src/index.ts'
import { application, record } from './application.ts'

test('rows of several windows and steps in one unit keep to their own keys while totals and rows grow', async () => {
  const app = await application(
    'create table words (id text, start bigint, text text, primary key (id, start))',
  )
  const define = (t) => {
    const texts = t
      .stream(app.topic, { value: json(), time: ({ time }) => time })
      .flatMapValues(({ words }) => words)
      .groupByKey()
      .windowedBy(hopping('2s', { advance: '1s' }))
      .reduce('texts', (text, word) => (word === 'bad' ? text.fail() : text + word))
    for (const prefix of ['', 'copy of '])
      texts.upsert('words', {
        key: ({ key, start }) => ({ id: prefix + key, start }),
        row: (text) => ({ text }),
      })
  }
  const expected = new Map()
  const records = Array.from({ length: 300 }, (_, n) => {
    const [key, time, isBad] = [`k${n % 3}`, 20 * n, n % 10 === 9]
    const words = ['x'.repeat(n % 17), String(n), ...(isBad ? ['bad'] : [])]
    for (const start of isBad ? [] : [0, 1000].map((back) => time - (time % 1000) - back)) {
      for (const id of [key, `copy of ${key}`])
        expected.set(`${id}/${start}`, (expected.get(`${id}/${start}`) ?? '') + words.join(''))
    }
    return record(key, { time, words })
  })
  await app.send(records)
  await app.drain(define)
  expect(new Map(await app.rows("select id || '/' || start, text from words"))).toEqual(expected)
})
