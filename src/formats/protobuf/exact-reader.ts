import protobuf from 'protobufjs'
import { decodeUtf8 } from '../utf8.ts'

/** Reads part of a buffer. It refuses invalid UTF-8 in every syntax, where the library's does so only in proto3. */
export class ExactReader extends protobuf.BufferReader {
  constructor(bytes: Buffer, start: number, end: number) {
    super(bytes)
    this.pos = start
    this.len = end
  }

  override string(): string {
    const length = this.uint32()
    this.skip(length)
    return decodeUtf8(this.buf as Buffer, this.pos - length, this.pos)
  }

  override stringVerify(): string {
    return this.string()
  }
}
