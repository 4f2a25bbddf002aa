import type { RecordBatch } from '../kafka/record-batch/read.ts'
import { freeIfWhole } from '../state/free.ts'
import { readAt, withFile } from './files.ts'
import { openFrame, readHeader } from './frame.ts'
import type { SpoolKey } from './key.ts'
import { ifMissing } from './layout.ts'
import type { Run } from './runs.ts'

/** The batches of a run, or nothing if any of it is damaged or gone. Releasing the batches frees their bytes. */
export async function readRun(
  path: string,
  run: Run,
  key: SpoolKey | undefined,
): Promise<RecordBatch[] | undefined> {
  const buffer = Buffer.allocUnsafeSlow(run.bytes)
  const bytes = await withFile(path, 'r', (file) => readAt(file, buffer, run.position)).catch(ifMissing)
  const isEncrypted = run.keyId !== null
  const batches =
    bytes?.length === run.bytes ? openFrames(bytes, run, isEncrypted ? key : undefined) : undefined
  if (batches?.length && !isEncrypted) batches.at(-1)!.freesBuffer = true
  else freeIfWhole(buffer)
  return batches
}

function openFrames(bytes: Buffer, run: Run, key: SpoolKey | undefined): RecordBatch[] | undefined {
  const frames: RecordBatch[][] = []
  let offset = run.from
  for (let at = 0; at < bytes.length; ) {
    const header = readHeader(bytes.subarray(at), run.position + at)
    if (header?.from !== offset || header.id !== run.id || header.partition !== run.partition)
      return undefined
    const batches = openFrame(bytes.subarray(at, at + header.bytes), key)
    if (batches === undefined) return undefined
    frames.push(batches)
    offset = header.next
    at += header.bytes
  }
  return offset === run.next ? frames.flat() : undefined
}
