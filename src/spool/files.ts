import { type FileHandle, open, readFile, rename, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { crc32c } from '@node-rs/crc32'
import { ifMissing } from './layout.ts'

const FILE_MODE = 0o600
export const FOLDER_MODE = 0o700

/** No file stays open between calls, so any number of partitions needs only a few descriptors. */
export async function withFile<T>(
  path: string,
  flags: string,
  use: (file: FileHandle) => Promise<T>,
): Promise<T> {
  const file = await open(path, flags, FILE_MODE)
  try {
    return await use(file)
  } finally {
    await file.close()
  }
}

/** Fills `buffer`, and gives the part of it that the file had bytes for. */
export async function readAt(file: FileHandle, buffer: Buffer, position: number): Promise<Buffer> {
  const { bytesRead } = await file.read(buffer, 0, buffer.length, position)
  return buffer.subarray(0, bytesRead)
}

/** A disk that fills up takes a part of one write, and fails the next. */
export async function writeAt(file: FileHandle, bytes: Buffer, position: number): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    done += (await file.write(bytes, done, bytes.length - done, position + done)).bytesWritten
  }
}

export async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder.
  if (process.platform !== 'win32') await withFile(path, 'r', (folder) => folder.sync())
}

/** Replaces a small JSON file atomically and durably. */
export async function writeChecked(path: string, value: unknown): Promise<void> {
  const text = JSON.stringify({ checksum: crc32c(JSON.stringify(value)), value })
  await writeFile(`${path}.new`, `${text}\n`, { mode: FILE_MODE, flush: true })
  await rename(`${path}.new`, path)
  await syncFolder(dirname(path))
}

/** What `writeChecked` wrote, or nothing if the file is missing or damaged. */
export async function readChecked<T>(path: string): Promise<T | undefined> {
  const text = await readFile(path, 'utf8').catch(ifMissing)
  try {
    const { checksum, value } = JSON.parse(text ?? '')
    return checksum === crc32c(JSON.stringify(value)) ? value : undefined
  } catch {
    return undefined
  }
}
