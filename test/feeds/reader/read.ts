import { readRows } from '../../../src/feeds/reader/read-rows.ts'

/** A file's rows: the JSON text of each, or its line and problem. */
export async function read(content, options = {}, { name = 'file.csv', trail, chunk = 65_536 } = {}) {
  const bytes = Buffer.from(content)
  async function* file() {
    for (let at = 0; at < bytes.length; at += chunk) yield bytes.subarray(at, at + chunk)
  }
  const spell = (option, value) => `${option}=${value}`
  const textOf = ({ line, bytes, start, end, problem }) =>
    problem ? `${line}: ${problem.reason}` : bytes.toString('utf8', start, end)
  const batches = readRows(name, file(), { recordMib: 1, spell, ...options }, trail)
  return (await Array.fromAsync(batches, (rows) => rows.map(textOf))).flat()
}
