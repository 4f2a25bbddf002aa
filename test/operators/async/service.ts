import { onTestFinished } from 'vitest'
import { type AsyncOptions, json, topology } from '../../../src/index.ts'
import { type DriverOptions, testDriver } from '../../../src/testing/index.ts'

export const failure = (fields: object = {}) => Object.assign(new Error('it failed'), fields)

/** Records with the values 0, 1, 2 and so on. */
export const numbered = (count: number, keyOf = (n: number): string | null => `k${n}`, from = 0) =>
  Array.from({ length: count }, (_, at) => ({ key: keyOf(from + at), value: from + at }))

export const enriched = (call, options: AsyncOptions<string, number> = {}) =>
  topology('calls', (t) => {
    t.stream('in', { value: json<number>() })
      .mapAsync('ask', call, options)
      .insert('out', { row: (value, key) => ({ key, value }) })
  })

/** Keeps every call. Those that `answer` gives no result for stay open until the test ends them. */
export function service(answer: (value, meta) => unknown = () => undefined) {
  const calls = []
  const call = (value, key, meta) => {
    const { promise, resolve, reject } = Promise.withResolvers<never>()
    const made = { value, key, ...meta, isOpen: true }
    const ending = (end) => (result) => {
      made.isOpen = false
      end(result)
    }
    calls.push(Object.assign(made, { resolve: ending(resolve), reject: ending(reject) }))
    const result = answer(value, meta)
    if (result instanceof Error) made.reject(result)
    else if (result !== undefined) made.resolve(result)
    return promise
  }
  return { calls, call, open: () => calls.filter(({ isOpen }) => isOpen) }
}

export async function drive(app, options: DriverOptions = {}) {
  const driver = await testDriver(app, { awaitCalls: false, ...options })
  onTestFinished(() => driver.close())
  return Object.assign(driver, { values: () => driver.rows('out').map(({ value }) => value) })
}

export const valuesOf = (calls) => calls.map(({ value }) => value)
