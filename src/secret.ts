import { readFile } from 'node:fs/promises'
import { MillraceError, messageOf } from './error.ts'

/** A secret, or a file that holds it. The file is read for each connection, so it may be rotated. */
export type Secret = { value: string } | { file: string }

/** The secret as it is now. The line break that ends a file is not part of it. */
export async function readSecret(secret: Secret): Promise<string> {
  if ('value' in secret) return secret.value
  try {
    return (await readFile(secret.file, 'utf8')).replace(/\r?\n$/, '')
  } catch (cause) {
    const message = `The file ${secret.file} cannot be read (${messageOf(cause)}). Check its path and permissions.`
    throw new MillraceError('SECRET_UNREADABLE', message, { cause })
  }
}
