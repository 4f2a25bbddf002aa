import type { Format } from './format.ts'
import { expected, Unencodable } from './unencodable.ts'
import { decodeUtf8 } from './utf8.ts'

/** UTF-8 text. Invalid bytes make a dead letter, a byte order mark is kept, and zero bytes are `''`. */
export function text(): Format<string> {
  return { name: 'text', nullable: false, decode: decodeUtf8, encoder: () => fitText }
}

/** `value`, for an encoder, if it is a string that UTF-8 can hold. */
export function fitText(value: unknown): string {
  if (typeof value !== 'string') throw expected('a string', value)
  if (!value.isWellFormed()) throw new Unencodable('it holds half a surrogate pair, which UTF-8 cannot')
  return value
}
