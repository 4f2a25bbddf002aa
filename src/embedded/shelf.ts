import { appendFileSync, openSync, readSync } from 'node:fs'
import { join } from 'node:path'

/** Keeps some bytes, and returns a function that gives them back. */
export type Shelf = (bytes: Buffer) => () => Buffer

export const memoryShelf: Shelf = (bytes) => () => bytes

/** One file, which stays open until the process ends. */
export function fileShelf(folder: string): Shelf {
  const descriptor = openSync(join(folder, 'topics.log'), 'a+')
  let size = 0
  return (bytes) => {
    const position = size
    appendFileSync(descriptor, bytes)
    size += bytes.length
    return reader(descriptor, position, bytes.length)
  }
}

function reader(descriptor: number, position: number, length: number): () => Buffer {
  return () => {
    const bytes = Buffer.allocUnsafe(length)
    readSync(descriptor, bytes, 0, length, position)
    return bytes
  }
}
