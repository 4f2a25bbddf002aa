import { randomBytes } from 'node:crypto'

/** A name that is valid, unquoted, for a topic, group, application, database or role. */
export function uniqueName(prefix = 'test'): string {
  return `${prefix}_${randomBytes(6).toString('hex')}`
}
