import { json, topology } from '../../../src/index.ts'

export const windowRow = {
  key: ({ key, start, end }) => ({ key, start, end }),
  row: (value) => ({ value }),
}

/** Reads numbers from `in`, and mirrors the windowed table that `build` gives into `out`. */
export const windowing = (build, options = {}) =>
  topology('windows', (t) => {
    build(t.stream('in', { value: json(), ...options }), t).upsert('out', windowRow)
  })

export const counting = (windows, results = (table) => table) =>
  windowing((stream) => results(stream.groupByKey().windowedBy(windows).count('counts')))

export const finals = (table) => table.finals()

/** One record for each time. */
export const at = (key, ...times) => times.map((time) => ({ key, value: 1, time }))

export const lines = (driver, table = 'out') =>
  driver
    .rows(table)
    .map(({ key, start, end, value }) => `${key} ${start}-${end}: ${value}`)
    .sort()

export const codes = (driver) => driver.deadLetters().map(({ code }) => code)
