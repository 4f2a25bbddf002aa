import { join } from 'node:path'
import { runJava } from '../../support/java.ts'

/** Runs a script of `Interop.java`, and gives the lines that it prints. */
export async function interop(brokers: string[], script: string[]) {
  const sources = [join(import.meta.dirname, 'Interop.java')]
  const output = await runJava('Interop', [brokers.join()], { sources, input: script.join('\n') })
  return output.split('\n').slice(0, -1)
}

/** A topic's committed records as the Java consumer reads them, one partition after another. */
export async function readByJava(brokers: string[], topic: string, partitions: number) {
  const lines = await interop(
    brokers,
    Array.from({ length: partitions }, (_, partition) => `dump ${topic} ${partition}`),
  )
  const text = (hex: string) => (hex === '-' ? null : Buffer.from(hex, 'hex').toString())
  return lines.map((line) => {
    const [, timestamp, ...fields] = line.split(',')
    const [key, value, ...headers] = fields.map(text)
    return { timestamp: Number(timestamp), key, value, headers }
  })
}
