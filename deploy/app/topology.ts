import { bytes, topology } from 'millrace'

export default topology('page-views', (t) => {
  t.setup('create table if not exists page_views (page text primary key, views bigint)')

  t.stream('views', { value: bytes() })
    .groupByKey()
    .count('views')
    .upsert('page_views', { key: 'page', row: (views) => ({ views }) })
})
