import { json, topology } from '../../src/index.ts'
import { TestDriver } from '../../src/testing/driver.ts'
import { testDriver } from '../../src/testing/index.ts'

export const value = json()
export const pair = (left, right) => `${left}+${right}`

/** The application in which what `define` returns is written to the topic `out`. */
export const app = (define) =>
  topology('joins', (t) => {
    const result = define(t)
    ;(result.toStream?.() ?? result).to('out', { value })
  })

export const start = (define, options = {}) => testDriver(app(define), options)

/** Starts on topics that already have records. */
export async function startBehind(define, backlog, options = {}) {
  const driver = new TestDriver(app(define), options)
  await Promise.all(Object.entries(backlog).map(([topic, all]) => driver.queue(topic, all)))
  await driver.settle()
  return driver
}

/** `[key, value, time]` each, with a time of 0 unless given. */
export const records = (...all) => all.map(([key, value, time = 0]) => ({ key, value, time }))

export const values = (driver) => driver.output('out').map(({ value }) => value)

/** The table that the output stands for. */
export function finalRows(driver) {
  const rows = new Map(driver.output('out').map(({ key, value }) => [key, value]))
  return Object.fromEntries([...rows].filter(([, value]) => value !== null))
}

export const codes = (driver) => driver.deadLetters().map(({ step, code }) => `${step}: ${code}`)

export const range = (count) => Array.from({ length: count }, (_, index) => index)
