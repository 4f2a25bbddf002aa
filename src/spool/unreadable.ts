import { MillraceError, messageOf } from '../error.ts'

/** For `catch`: names a failure of the file system while spools are looked through. */
export function unreadable(error: unknown): never {
  if (!(error instanceof Error && 'syscall' in error)) throw error
  const message = `The spool cannot be opened (${messageOf(error)}). Run this as the user who owns --state-dir.`
  throw new MillraceError('SPOOL_UNREADABLE', message)
}
