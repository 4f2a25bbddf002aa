import { createReadStream } from 'node:fs'
import { getSystemErrorMessage } from 'node:util'
import type { FileOptions } from '../../dsl/feeds/file-options.ts'
import { MillraceError } from '../../error.ts'
import { CHUNK } from '../places/local.ts'
import { type KeyForm, KeyPicker } from './key-picker.ts'
import { Malformed } from './malformed.ts'
import type { ReadOptions } from './options.ts'
import { readRows } from './read-rows.ts'
import { bytesOf, type Row } from './row.ts'

const RECORD_MIB = 64

export interface InputOptions extends FileOptions, Pick<ReadOptions, 'schema' | 'keyField'> {
  keyForm?: KeyForm
  /** Hears of each CSV row that makes no record. */
  refused(row: Row): void
  /** Hears how many of the file's bytes have been read. */
  progressed?(bytes: number): void
}

/**
 * Streams the records of a file that a command line names. A record has no key if there is no `keyField`, if
 * it lacks that field, or if it is a line that is not JSON. Throws `INPUT_FILE`, which may come after some
 * records: a key field that none has is known only at the end.
 */
export async function* readInputFile(
  path: string,
  options: InputOptions,
): AsyncIterable<{ key: Buffer | null; value: Buffer; line: number }> {
  const { keyField, keyForm = 'text' } = options
  const keys = keyField === undefined ? undefined : new KeyPicker(keyField, keyForm)
  const file = createReadStream(path, { highWaterMark: CHUNK })
  try {
    for await (const rows of readRows(path, file, { ...options, recordMib: RECORD_MIB, spell })) {
      for (const row of rows) {
        if (row.problem) options.refused(row)
        else yield { key: keys?.pick(row) ?? null, value: Buffer.from(bytesOf(row)), line: row.line }
      }
      options.progressed?.(file.bytesRead)
    }
    keys?.finish()
  } catch (error) {
    if (error instanceof Malformed) throw new MillraceError('INPUT_FILE', error.in(path))
    const { errno } = error as NodeJS.ErrnoException
    if (errno === undefined) throw error
    throw new MillraceError('INPUT_FILE', `Cannot read ${path}: ${getSystemErrorMessage(errno)}.`, {
      cause: error,
    })
  } finally {
    file.destroy()
  }
}

function spell(option: string, value: string): string {
  const flag = option.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)
  return `--${flag} ${/^\w/.test(value) ? value : `'${value}'`}`
}
