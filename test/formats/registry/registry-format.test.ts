import { afterEach, expect, test, vi } from 'vitest'
import { z } from 'zod'
import { NotReady, Trouble } from '../../../src/error.ts'
import { avro } from '../../../src/formats/avro/index.ts'
import { jsonSchema } from '../../../src/formats/json-schema/index.ts'
import { nullable } from '../../../src/formats/nullable.ts'
import { decode } from '../decode.ts'
import { framed, startRegistry } from './fake-registry.ts'
import { reach, read, registry, write } from './rig.ts'

const one = framed(registry.add('numbers', '"int"'), [2])
const jsonId = registry.add('objects', {}, 'JSON')
const failure = (promise) => promise.then(expect.unreachable, (error) => error)

afterEach(() => {
  registry.instead = undefined
  registry.requests.length = 0
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
})

test('a schema is fetched once, however many records wait for it', async () => {
  const format = avro(undefined, reach)
  expect(() => decode(format, one)).toThrow(NotReady)
  expect(await Promise.all([read(format, one), read(format, one)])).toEqual([1, 1])
  expect(registry.requests).toHaveLength(1)
})

test.each([
  ['UNKNOWN_SCHEMA_ID', framed(999, [2])],
  ['NOT_WIRE_FORMAT', '{"a":1}'],
  ['NOT_WIRE_FORMAT', ''],
  ['WRONG_SCHEMA_TYPE', framed(jsonId, '{}')],
  ['SCHEMA_UNUSABLE', framed(registry.add('broken', '{'), [2])],
  ['SCHEMA_MISMATCH', one],
])('%s is the fault of the record', async (code, payload) => {
  const error = await failure(read(avro(z.string(), reach), payload))
  expect([error.code, error instanceof Trouble]).toEqual([code, false])
})

test('an unknown id is asked about again only after a while', async () => {
  const format = avro(undefined, reach)
  const payload = framed(registry.add('next', '"int"') + 1, [2])
  await failure(read(format, payload))
  registry.add('late', '"int"')
  expect((await failure(read(format, payload))).code).toBe('UNKNOWN_SCHEMA_ID')
  vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 11_000)
  expect(await read(format, payload)).toBe(1)
})

test.each([
  ['HTTP 503', (response) => response.writeHead(503).end()],
  ['credentials', (response) => response.writeHead(401).end('{"error_code":40101}')],
  ['check the URL', (response) => response.writeHead(404).end('{"error_code":404}')],
  ['check the URL', (response) => response.end('<html>')],
  ['did not give', (response) => response.end('{}')],
  ['redirect', (response) => response.writeHead(302, { location: '/elsewhere' }).end()],
  ['is over', (response) => response.end(' '.repeat(5e6))],
  ['closed', (response) => response.destroy()],
])('an outage (%s) is no fault of the record, and passes', async (cause, instead) => {
  const format = avro(undefined, reach)
  registry.instead = instead
  const error = await failure(read(format, one))
  expect(error).toBeInstanceOf(Trouble)
  expect(error.message).toContain(cause)
  registry.instead = undefined
  expect(await read(format, one)).toBe(1)
})

test('a silent registry times out, and a second URL is tried', async () => {
  const silent = await startRegistry()
  silent.instead = () => {}
  const error = await failure(read(avro(undefined, { registry: { url: silent.url, timeoutMs: 20 } }), one))
  expect([error.code, error.message]).toEqual(['REGISTRY_UNAVAILABLE', expect.stringContaining('timeout')])
  silent.instead = (response) => response.writeHead(500).end()
  expect(await read(avro(undefined, { registry: { url: `${silent.url}, ${registry.url}/` } }), one)).toBe(1)
  silent.stop()
})

test('credentials come from options, the URL or the environment, and no error shows them', async () => {
  vi.stubEnv('SCHEMA_REGISTRY_URL', undefined)
  expect((await failure(read(avro(), one))).code).toBe('REGISTRY_URL')
  vi.stubEnv('SCHEMA_REGISTRY_URL', registry.url)
  vi.stubEnv('SCHEMA_REGISTRY_USERNAME', 'a')
  vi.stubEnv('SCHEMA_REGISTRY_PASSWORD', 'b')
  const inUrl = { registry: { url: registry.url.replace('//', '//c:s%40cret@') } }
  for (const options of [{}, inUrl, { registry: { token: 'xyz' } }]) await read(avro(undefined, options), one)
  const sent = registry.requests.map(({ authorization }) => authorization)
  expect(sent).toEqual([`Basic ${btoa('a:b')}`, `Basic ${btoa('c:s@cret')}`, 'Bearer xyz'])
  registry.instead = (response) => response.writeHead(403).end()
  expect((await failure(read(avro(undefined, inUrl), one))).message).not.toContain('cret')
})

test("an encoder registers its schema, finds it, or takes the subject's newest", async () => {
  const given = { ...reach, schema: '"long"' }
  for (const options of [reach, { ...given, register: false }, { ...reach, schema: '"lung"' }]) {
    expect(await failure(write(avro(undefined, options), 1, 'fresh'))).toBeInstanceOf(Trouble)
  }
  const bytes = await write(avro(undefined, given), 1, 'fresh')
  expect(await write(avro(undefined, { ...given, register: false }), 1, 'fresh')).toEqual(bytes)
  expect(await write(avro(undefined, { ...reach, subject: 'fresh-value' }), 1)).toEqual(bytes)
})

test('null is a dead letter unless the format is nullable', async () => {
  expect((await failure(read(jsonSchema(undefined, reach), framed(jsonId, 'null')))).code).toBe(
    'NULL_PAYLOAD',
  )
  expect(await read(nullable(jsonSchema(undefined, reach)), framed(jsonId, 'null'))).toBe(null)
})

test.each([
  undefined,
  'http://json-schema.org/draft-04/schema#',
  'https://json-schema.org/draft/2019-09/schema',
  'https://json-schema.org/draft/2020-12/schema',
])('JSON is exact, and what is written follows its schema of draft %s', async ($schema) => {
  registry.add('id', { type: 'integer' }, 'JSON')
  const format = jsonSchema(undefined, {
    ...reach,
    schema: { $schema, properties: { id: { $ref: 'id.json' } } },
    references: [{ name: 'id.json', subject: 'id', version: 1 }],
  })
  expect(await read(format, await write(format, { id: 2n ** 63n - 1n }))).toEqual({ id: 2n ** 63n - 1n })
  await expect(write(format, { id: 'x' })).rejects.toThrow('/id must be integer')
})

test('a misspelt option is refused', () => {
  expect(() => avro(undefined, { url: registry.url })).toThrow('no option "url"')
  expect(() => avro(reach)).toThrow('Standard Schema')
})
