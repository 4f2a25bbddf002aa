import { afterEach, expect, test } from 'vitest'
import { moduleOf, project } from '../cli/project.ts'
import { endCommands, millrace } from '../support/millrace.ts'
import { query } from '../support/query.ts'
import { freshDatabase, sharedBrokers } from '../support/shared-servers.ts'
import { uniqueName } from '../support/unique-name.ts'

afterEach(endCommands)

test('each command works as a process, and only a real change is audited', async () => {
  const [topic, url] = [uniqueName(), await freshDatabase()]
  const body = `t.setup('create table counts (id text primary key, n int)')
    t.stream('${topic}', { value: json() }).groupByKey().count('n').upsert('counts', { key: 'id', row: (n) => ({ n }) })`
  const cwd = project({ 'app.ts': moduleOf(body, topic), 'in.jsonl': '{"k":"a"}\n{"k":"a"}\n{"k":"b"}\n' })
  const env = { DATABASE_URL: url, KAFKA_BROKERS: sharedBrokers().join(',') }
  async function json(line: string, code = 0) {
    const outcome = await millrace([...line.split(' '), '--json'], { cwd, env })
    expect(outcome.code, outcome.stderr).toBe(code)
    return JSON.parse(`[${outcome.stdout.trim().replaceAll('\n', ',')}]`)
  }

  const load = `produce ${topic} in.jsonl --key k --partitions 1`
  expect(await json(`${load} --dry-run`)).toEqual([{ topic, records: 3, skipped: 0, dryRun: true }])
  expect(await json('check app.ts', 1)).toMatchObject([{ isReady: false }])
  await json(load)
  expect((await json('migrate app.ts --dry-run'))[0].changes).toContain(`setup 1 of ${topic}`)
  expect(await json('reset app.ts --to-start')).toMatchObject([{ moves: [], dryRun: false }])
  expect(await json(`skip app.ts --topic ${topic} --partition 0 --offset 1`)).toMatchObject([{ before: 1 }])
  expect(await json('pause app.ts --dry-run')).toMatchObject([{ isNew: true }])
  expect(await json('tune app.ts --batch-size 7')).toEqual([{ batchSize: 7, dryRun: false }])
  // The load's transaction marker has an offset too.
  expect(await json('status app.ts', 2)).toMatchObject([{ state: 'down', lag: 4, tuning: { batchSize: 7 } }])
  await json('run app.ts --until-caught-up')
  const [a, b] = ['a', 'b'].map((key) => ({ key, value: 1, task: '1-0' }))
  expect(await json('state get app.ts n a')).toEqual([a])
  expect(await json('state export app.ts n')).toEqual([a, b])
  expect(await json('trace app.ts --key a')).toMatchObject([
    { records: [{ status: 'committed' }, { status: 'dead', value: '{"k":"a"}' }], rows: [{ row: { n: 1 } }] },
  ])
  expect(await json(`dev app.ts --input ${topic}=in.jsonl --key k`)).toContainEqual({
    table: 'public.counts',
    row: { id: 'a', n: 2 },
  })
  expect((await json('describe app.ts'))[0].nodes).toHaveLength(3)
  const actions = await query(url, 'select action from millrace.audit order by id')
  expect(actions.map(({ action }) => action)).toEqual(['reset', 'skip', 'tune'])
})
