import { afterAll } from 'vitest'
import { decode } from '../decode.ts'
import { startRegistry, whenReady } from './fake-registry.ts'

/** A registry for one test file. */
export const registry = await startRegistry()
afterAll(() => registry.stop())

/** Options that reach it. */
export const reach = { registry: { url: registry.url } }

export function read(format, payload) {
  return whenReady(() => decode(format, payload))
}

export async function write(format, value, topic = 'out') {
  const encode = format.encoder({ topic, part: 'value' })
  return Buffer.from(await whenReady(() => encode(value)))
}
