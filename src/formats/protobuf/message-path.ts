import protobuf from 'protobufjs'
import { messagesIn } from './schema.ts'

// The wire format names a message by its place in the file and in the messages around it: a count, then each
// place. A count of zero stands for the first message.

/** The message that a payload is. */
export function readMessageType(reader: protobuf.Reader, types: protobuf.Type[]): protobuf.Type {
  const count = reader.sint32()
  let type = count < 0 ? undefined : types[count === 0 ? 0 : reader.sint32()]
  for (let i = 1; type && i < count; i++) type = messagesIn(type)[reader.sint32()]
  if (!type) throw new Error('it names a message that the schema does not have')
  return type
}

/** The bytes that name the message at `path`. */
export function writeMessagePath(path: number[]): Uint8Array {
  const writer = protobuf.Writer.create()
  for (const number of path.length === 1 && path[0] === 0 ? [0] : [path.length, ...path])
    writer.sint32(number)
  return writer.finish()
}

/** The outermost message whose full name ends in `name`, or the first of all. */
export function findMessage(
  types: protobuf.Type[],
  name: string | undefined,
): { type: protobuf.Type; path: number[] } {
  const queue = types.map((type, place) => ({ type, path: [place] }))
  for (const { type, path } of queue) {
    if (name === undefined || type.fullName.endsWith(`.${name}`)) return { type, path }
    for (const [place, inner] of messagesIn(type).entries())
      queue.push({ type: inner, path: [...path, place] })
  }
  throw new Error(
    `The Protobuf schema has no message ${name ?? 'at all'}. Check the format's "message" option.`,
  )
}
