import type { MessagePort } from 'node:worker_threads'
import { type BirpcReturn, createBirpc } from 'birpc'
import { Halt, MillraceError, messageOf, Trouble, Unreachable } from '../../error.ts'

/** The functions of the other side, as promises. */
export type Remote<Functions extends object> = BirpcReturn<Functions, object>

/**
 * Lets two threads call each other's functions. Calls arrive in the order in which they were made.
 * Buffers that are in `transfers` when a call is made move with it, without a copy.
 */
export function connect<Functions extends object>(
  port: MessagePort,
  own: object,
  transfers: ArrayBuffer[] = [],
): Remote<Functions> {
  return createBirpc<Functions, object>(own, {
    post: (message) => port.postMessage(message, transfers.splice(0)),
    on: (listener) => port.on('message', listener),
    serialize: (message) => (message.e ? { ...message, e: packError(message.e) } : message),
    deserialize: (message) => (message.e ? { ...message, e: unpackError(message.e) } : message),
    bind: 'functions',
    timeout: -1,
  })
}

const ERROR_CLASSES = [Unreachable, Trouble, Halt, MillraceError]

/** Cloning an error would lose its class and its code. */
export interface PackedError {
  kind: number
  code: string
  message: string
}

export function packError(error: unknown): PackedError {
  const kind = ERROR_CLASSES.findIndex((errorClass) => error instanceof errorClass)
  return { kind, code: (error as MillraceError).code, message: messageOf(error) }
}

export function unpackError({ kind, code, message }: PackedError): Error {
  const errorClass = ERROR_CLASSES[kind]
  return errorClass ? new errorClass(code, message) : new Error(message)
}
