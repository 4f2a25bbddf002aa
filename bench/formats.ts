// Prints nanoseconds per record: for json() and JSON.parse on several inputs, then for each format both ways.
// Each row runs in a process of its own. An argument runs only the row of that name.
import { execFileSync } from 'node:child_process'
import type { Format } from '../src/formats/format.ts'
import { json } from '../src/formats/json.ts'
import { CASES, type Case } from './formats/cases.ts'
import { INPUTS } from './formats/json-inputs.ts'
import { Order } from './formats/order.ts'

const RECORDS = 20_000
const PASSES = 12

function time(step: (place: number) => unknown): string {
  const kept: unknown[] = []
  let best = Infinity
  for (let pass = 0; pass < PASSES; pass++) {
    const began = performance.now()
    for (let i = 0; i < RECORDS; i++) kept[i % 64] = step(i)
    best = Math.min(best, performance.now() - began)
  }
  return ((best * 1e6) / RECORDS).toFixed(0)
}

function timeDecoding(payloads: Buffer[], decode: Format<unknown>['decode']): string {
  const fetch = Buffer.concat(payloads)
  const starts = [0]
  for (const { length } of payloads) starts.push(starts.at(-1)! + length)
  return time((i) => decode(fetch, starts[i]!, starts[i + 1]!))
}

function meanSize(payloads: Buffer[]): number {
  return Math.round(payloads.reduce((sum, payload) => sum + payload.length, 0) / RECORDS)
}

function parse(bytes: Buffer, start: number, end: number): unknown {
  return JSON.parse(bytes.toString('utf8', start, end))
}

function jsonRow(input: () => string): unknown[] {
  const payloads = Array.from({ length: RECORDS }, () => Buffer.from(input()))
  const { validate } = Order['~standard']
  const checked: typeof parse = (bytes, start, end) => validate(parse(bytes, start, end))
  const decoders = [parse, json().decode, checked, json(Order).decode]
  return [meanSize(payloads), ...decoders.map((decode) => timeDecoding(payloads, decode))]
}

function formatRow({ format, encode, value }: Case): unknown[] {
  const values = Array.from({ length: RECORDS }, value)
  const payloads = values.map((each) => Buffer.from(encode(each)))
  return [
    meanSize(payloads),
    timeDecoding(payloads, format.decode),
    format.encoder ? time((i) => encode(values[i])) : '',
  ]
}

function printTable(heading: string, names: string[]): void {
  console.log(heading)
  for (const name of names) {
    execFileSync(process.execPath, [...process.execArgv, import.meta.filename, name], { stdio: 'inherit' })
  }
}

const name = process.argv[2]
if (name === undefined) {
  printTable(
    '| Input | Bytes | `JSON.parse` | `json()` | `JSON.parse`, Zod | `json(Order)` |',
    Object.keys(INPUTS),
  )
  printTable('\n| Format | Bytes | Decode | Encode |', Object.keys(CASES))
} else {
  const row = INPUTS[name] ? jsonRow(INPUTS[name]) : formatRow(await CASES[name]!())
  console.log(`| ${[name, ...row].join(' | ')} |`)
}
