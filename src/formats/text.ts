import type { Format } from './format.ts'
import { decodeUtf8 } from './utf8.ts'

/** UTF-8 text. Invalid bytes make a dead letter, a byte order mark is kept, and zero bytes are `''`. */
export function text(): Format<string> {
  return { name: 'text', nullable: false, decode: decodeUtf8 }
}
