import { destination, pino } from 'pino'
import type { Logger } from '../engine/ports/logger.ts'

const STDERR = 2

/** Logs to standard error: readable lines on a terminal, and JSON otherwise. */
export async function createLogger(level: string, application: string, isJson = false): Promise<Logger> {
  if (process.stderr.isTTY && !isJson)
    return pino<never>({ level }, (await import('./terminal-log.ts')).terminalLog())
  const formatters = { level: (label: string): object => ({ level: label }) }
  return pino<never>({ level, formatters }, destination({ dest: STDERR, sync: true })).child<never>({
    application,
  })
}
