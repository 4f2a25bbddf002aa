import type { DestinationStream } from 'pino'
import { build } from 'pino-pretty'
import { plain } from './output.ts'

const UNSHOWN = new Set(['level', 'time', 'pid', 'hostname', 'msg', 'stack'])

/** Turns pino's JSON into lines such as `[12:00:00] INFO: committed  records=20,000 lag=0`. */
export function terminalLog(): DestinationStream {
  return build({
    destination: process.stderr.fd,
    sync: true,
    colorize: process.stderr.hasColors(),
    translateTime: 'SYS:HH:MM:ss',
    // Workers under a supervisor share the terminal.
    ignore: process.send === undefined ? 'hostname,pid' : 'hostname',
    hideObject: true,
    messageFormat: (line, _key, _label, { colors }) => {
      const fields = Object.entries(line)
        .filter(([name]) => !UNSHOWN.has(name))
        .map(([name, value]) => `${name}=${shown(name, value)}`)
      const details = fields.length === 0 ? '' : `  ${colors.gray(plain(fields.join(' ')))}`
      const stack = typeof line.stack === 'string' ? line.stack.split('\n').map(plain) : []
      return [plain(String(line.msg)) + details, ...stack].join('\n')
    },
  })
}

function shown(name: string, value: unknown): string {
  if (typeof value === 'number' && /^(records|rows|lag|count)$/.test(name)) return value.toLocaleString('en')
  return typeof value === 'string' && /^\S+$/.test(value) ? value : JSON.stringify(value)
}
