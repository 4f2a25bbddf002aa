import { type Trace, type TraceRequest, traceKey } from '../../control/trace.ts'
import { printState } from '../../queries/print-state.ts'
import type { JsonOption } from '../change-options.ts'
import { shown } from '../dlq/letter-text.ts'
import { plain, print } from '../output.ts'
import { entryLine } from '../state/entry-line.ts'
import { type ServerOptions, withServers } from '../with-servers.ts'

const MAX_VALUE_LENGTH = 200

export function trace(module: string, options: ServerOptions & JsonOption & TraceRequest): Promise<void> {
  return withServers(module, options, 'trace the key', async (topology, servers) => {
    const found = await traceKey(topology, servers, options)
    const records = found.records.map(({ key, value, headers, ...record }) => ({
      ...record,
      key: shown(key),
      value: shown(value),
      headers: headers.map((header) => ({ key: header.key, value: shown(header.value) })),
    }))
    await print(options.json ? printState({ ...found, records }) : traceText(found))
  })
}

function traceText({ records, isPartial, state, rows }: Trace): string {
  const section = (title: string, lines: string[]): string[] => [
    title,
    ...(lines.length > 0 ? lines : ['none']).map((line) => `  ${plain(line)}`),
  ]
  const recordLines = records.flatMap(({ topic, partition, offset, timestamp, status, value, letters }) => [
    `${topic}/${partition}@${offset}  ${new Date(timestamp).toJSON()}  ${status}  ${valueText(value)}`,
    ...letters.map(({ id, step, reason }) => `  dead letter ${id} at ${step}: ${reason}`),
  ])
  return [
    ...section(
      isPartial ? 'Records (there may be older ones: see --depth and --limit)' : 'Records',
      recordLines,
    ),
    ...section(
      'State',
      state.map((entry) => `${entry.store}  ${entryLine(entry)}`),
    ),
    ...section(
      'Rows',
      rows.map(({ table, row }) => `${table}  ${printState(row)}`),
    ),
  ].join('\n')
}

function valueText(bytes: Buffer | null): string {
  const value = shown(bytes) ?? 'tombstone'
  const text = typeof value === 'string' ? value : JSON.stringify(value)
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH).toWellFormed()}...` : text
}
