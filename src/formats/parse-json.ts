import { MillraceError, messageOf } from '../error.ts'
import { exactNumber } from './exact-number.ts'
import { decodeUtf8 } from './utf8.ts'

/** How deep arrays and objects may nest. */
export const MAX_DEPTH = 256

/** Parses any JSON in `bytes[start, end)` as `JSON.parse` does, but rounds no number. */
export function parseJson(bytes: Buffer, start: number, end: number): unknown {
  const text = decodeUtf8(bytes, start, end)
  try {
    return JSON.parse(text, (_key, value, context?: { source: string }) =>
      typeof value === 'number' ? exactNumber(context!.source) : value,
    )
  } catch (error) {
    throw new MillraceError('INVALID_JSON', `Not valid JSON: ${messageOf(error)}`)
  }
}
