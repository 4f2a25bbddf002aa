import { MillraceError } from '../error.ts'
import { readSecret } from '../secret.ts'
import { SpoolKey } from '../spool/key.ts'
import type { SpoolKeyOptions } from './options.ts'

/** The key that the options give, if any. */
export async function spoolKey({
  spoolKey: value,
  spoolKeyFile: file,
}: SpoolKeyOptions): Promise<SpoolKey | undefined> {
  if (file === undefined) return value === undefined ? undefined : new SpoolKey(value)
  if (value === undefined) return new SpoolKey(await readSecret({ file }))
  throw new MillraceError(
    'SETTING_INVALID',
    'MILLRACE_SPOOL_KEY and MILLRACE_SPOOL_KEY_FILE are both set. Remove one of them',
  )
}
