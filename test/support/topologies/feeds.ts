import { json, topology } from 'millrace'
import { z } from 'zod'

const { APPLICATION, API, PLACES } = process.env as Record<'APPLICATION' | 'API' | 'PLACES', string>
const Item = z.object({ n: z.int() })

// Each feed writes the topic `<application>-<feed>`, whose records become rows of `seen`.
export default topology(APPLICATION, (t) => {
  t.setup('create table seen (feed text, n integer)')
  const common = (feed: string) => {
    const to = `${APPLICATION}-${feed}`
    t.stream(to, { value: json(Item) }).insert('seen', { row: ({ n }) => ({ feed, n }) })
    return { to, partitions: 1, every: '200ms' } as const
  }

  t.poll('api', {
    ...common('api'),
    start: 0,
    timeout: '3s',
    pageSize: { max: 200 },
    page: async (from, size, signal) => {
      const response = await fetch(`${API}?from=${from}&size=${size}&pid=${process.pid}`, { signal })
      if (!response.ok) throw response
      const items = (await response.json()) as { n: number }[]
      return { items, next: from + items.length }
    },
  })
  for (const [feed, place] of Object.entries<{ from: string }>(JSON.parse(PLACES))) {
    t.files(feed, { ...common(feed), ...place, value: json(Item), settle: '0s', after: { moveTo: 'done' } })
  }
})
