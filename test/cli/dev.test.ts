import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test } from 'vitest'
import { devInputs } from '../../src/cli/dev-inputs.ts'
import { json, topology } from '../../src/index.ts'
import { endCommands, freshFolder, millrace, parseLog } from '../support/millrace.ts'
import { CHECKOUT, moduleOf, preload, project } from './project.ts'

afterEach(endCommands)

const { start } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8')).scripts
const FLIGHTS = start.split(' ').slice(2)

test('the command of npm start shows readable progress on a terminal, and then its table', async () => {
  const TMPDIR = freshFolder()
  const terminal = preload('Object.assign(process.stderr, { isTTY: true, hasColors: () => false })')
  const { code, stdout, stderr } = await millrace(FLIGHTS, { env: { ...terminal, TMPDIR } })
  expect(code).toBe(0)
  expect(stderr).toMatch(/^\[\d\d:\d\d:\d\d\] INFO: input loaded {2}topic=flights records=20,000\n/)
  expect(stderr).toMatch(/INFO: committed {2}records=/)
  expect(stdout).toContain('public.airport_delays: 220 rows')
  expect(stdout).toMatch(/│ ATL +│ +846 │ +6611 │ +365 │/)
  expect(readdirSync(TMPDIR).filter((name) => name.startsWith('millrace'))).toEqual([])
})

test('--query prints only its result, and the log is JSON', async () => {
  const sums =
    'select count(*) as origins, sum(flights) as flights, sum(delay_minutes) as delay from airport_delays;'
  const { code, stdout, stderr } = await millrace([...FLIGHTS, '--query', sums])
  expect({ code, stdout }).toEqual({ code: 0, stdout: '{"origins":220,"flights":20000,"delay":154078}\n' })
  expect(parseLog(stderr)).toHaveLength(stderr.split('\n').length - 1)
  expect(parseLog(stderr)[0]).toMatchObject({ level: 'info', application: 'flight-delays', records: 20_000 })
})

test('several inputs keep their order and get their own keys, and dead letters are shown', async () => {
  const cwd = project({
    // A CommonJS module has its own copy of the package.
    'package.json': '{}',
    'app.ts': moduleOf(`
      t.setup('create table log (seq serial, key jsonb, note text)')
      const row = (value, key) => ({ key, note: value.note })
      t.stream('orders', { value: json() }).groupByKey().aggregate('last', Object, (_, order) => order).toStream().insert('log', { row })
      t.stream('lines', { key: json(), value: json() }).insert('log', { row })`),
    'a.jsonl': '{"id":"x","note":"1"}\n{"id":\n{"note":"keyless"}\n{oops}\n',
    'b.json': '[{"id":9007199254740993,"note":"2"}]',
    'lines.jsonl': '{"of":"x","note":"3"}\n{"of":{"n":[9007199254740993,0.10000000000000001]},"note":"4"}\n',
  })
  const inputs = ['orders=a.jsonl', 'lines=lines.jsonl', 'orders=b.json'].flatMap((input) => [
    '--input',
    input,
  ])
  const query = `select key from (select key, note, 0 as seq from log
    union all select to_jsonb(code), '5', "offset" from millrace.dead_letters) as both_tables order by note, seq`
  const args = ['dev', 'app.ts', ...inputs, '--key', 'id', '--key', 'lines=of', '--query', query]
  const { code, stdout, stderr } = await millrace([...args, '--log-level', 'warn'], { cwd })
  expect(code).toBe(0)
  const keys = ['"x"', '"9007199254740993"', '"x"', '{"n": [9007199254740993, 0.10000000000000001]}']
  const codes = ['"INVALID_JSON"', '"KEY_MISSING"', '"INVALID_JSON"']
  expect(stdout).toBe([...keys, ...codes].map((key) => `{"key":${key}}\n`).join(''))
  expect(stderr.trimEnd().split('\n')).toEqual([
    expect.stringMatching(/^2 dead letters at decode value, first record 2 of orders: .*JSON/),
    expect.stringMatching(/^1 dead letter at aggregate last, record 3 of orders: .*no key.*--key <field>$/),
  ])
})

test("CSV cells get the types of the source's schema, and a bad row is a dead letter with its line", async () => {
  const cwd = project({
    'app.ts': `import { z } from '${import.meta.resolve('zod')}'\n${moduleOf(`
      t.setup('create table stock (sku text primary key, price numeric, day date)')
      t.stream('stock', { value: json(z.object({ unitPrice: z.number(), day: z.iso.date() })) })
        .upsert('stock', { key: 'sku', row: (row) => ({ price: row.unitPrice, day: row.day }) })`)}`,
    'stock.csv': 'Stock\r\nSKU;Unit Price;Day\r\n007;1.234,5;03/04/2026\r\n008;many;03/04/2026\r\n',
  })
  const args = ['dev', 'app.ts', '--input', 'stock=stock.csv', '--key', 'sku', '--log-level', 'warn']
  expect((await millrace(args, { cwd })).stderr).toMatch(/line 3: column "day" .* --date-order dmy or/)
  expect(await millrace([...args, '--date-order', 'dmy', '--query', 'table stock'], { cwd })).toMatchObject({
    code: 0,
    stdout: '{"sku":"007","price":1234.5,"day":"2026-04-03"}\n',
    stderr:
      '1 dead letter at read file, for stock: stock.csv, line 4: "many" in column "unitPrice" is no number\n',
  })
})

test.each([
  ['none.json', /Cannot read none.json: no such file/],
  ['rows.json', /Cannot read rows.json, line 1: it looks like CSV/],
])('the input %s is refused in one line', async (file, message) => {
  const cwd = project({ 'app.ts': moduleOf("t.stream('a', { value: json() })"), 'rows.json': 'id,n\n1,2\n' })
  const { code, stderr } = await millrace(['dev', 'app.ts', '--input', `a=${file}`], { cwd })
  expect(code).toBe(1)
  expect(stderr).toMatch(new RegExp(`^millrace: ${message.source}.*\n$`))
})

test.each([
  ['topic b has no input. Add --input b=<file>', ['a=f'], []],
  ['--input f must be <topic>=<file>, with a topic that the topology reads: a, b', ['f'], []],
  ['--input c=f must be', ['c=f'], []],
  ['--key c=id must be', ['a=f', 'b=f'], ['c=id']],
  ['--key names two fields for one topic', ['a=f', 'b=f'], ['id', 'name']],
  ['--key names two fields for one topic', ['a=f', 'b=f'], ['a=id', 'a=name']],
])('refuses flags: %s', (message, inputs, keys) => {
  const graph = topology('shop', (t) => ['a', 'b'].map((topic) => t.stream(topic, { value: json() })))
  expect(() => devInputs(graph, inputs, keys)).toThrow(message)
})
