import type { FileHandle } from 'node:fs/promises'
import { freeIfWhole } from '../state/free.ts'
import { readAt, withFile } from './files.ts'
import { type FrameHeader, isWhole, MAGIC, MAX_HEADER_BYTES, openFrame, readHeader } from './frame.ts'
import type { SpoolKey } from './key.ts'
import { type Run, Runs } from './runs.ts'

const WINDOW_BYTES = 64 * 1024

export interface ScanOptions {
  segment: number
  partition: number
  /** Whether to check payloads as well as headers. */
  verify: boolean
  key: SpoolKey | undefined
}

/** What a segment's file holds. */
export interface SegmentScan {
  segment: number
  bytes: number
  runs: readonly Run[]
  /** The byte ranges that are not sound frames. */
  damage: { start: number; end: number }[]
}

/** Finds every sound frame of a segment, those after damage too. */
export function scanSegment(path: string, options: ScanOptions): Promise<SegmentScan> {
  return withFile(path, 'r', async (file) => {
    const { segment, partition, verify, key } = options
    const { size } = await file.stat()
    const window = new Window(file)
    const runs = new Runs()
    const damage: SegmentScan['damage'] = []
    const isSound = async (header: FrameHeader, position: number): Promise<boolean> =>
      header.partition === partition &&
      position + header.bytes <= size &&
      (!verify || hasSoundPayload(header, await window.read(position, header.bytes), key))

    for (let position = 0; position < size; ) {
      const header = readHeader(await window.read(position, MAX_HEADER_BYTES), position)
      const end = Math.min(header ? position + header.bytes : await window.seekMagic(position + 1), size)
      if (header && (await isSound(header, position))) runs.add({ ...header, segment, position })
      else if (damage.at(-1)?.end === position) damage.at(-1)!.end = end
      else damage.push({ start: position, end })
      position = end
    }
    window.close()
    return { segment, bytes: size, runs: runs.all, damage }
  })
}

function hasSoundPayload({ keyId }: FrameHeader, frame: Buffer, key: SpoolKey | undefined): boolean {
  if (keyId === null || keyId !== key?.id) return isWhole(frame)
  const batches = openFrame(frame, key)
  batches?.at(-1)?.release()
  return batches !== undefined
}

/** Reads a file through one buffer, so that small frames do not cost a call each. */
class Window {
  readonly #file: FileHandle
  #buffer: Buffer = Buffer.alloc(0)
  #bytes: Buffer = this.#buffer
  #start = 0

  constructor(file: FileHandle) {
    this.#file = file
  }

  /** The result is shorter at the end of the file, and is valid until the next call. */
  async read(position: number, length: number): Promise<Buffer> {
    if (position < this.#start || position + length > this.#start + this.#bytes.length) {
      const wanted = Math.max(length, WINDOW_BYTES)
      if (this.#buffer.length < wanted) {
        freeIfWhole(this.#buffer)
        this.#buffer = Buffer.allocUnsafeSlow(wanted)
      }
      this.#bytes = await readAt(this.#file, this.#buffer.subarray(0, wanted), position)
      this.#start = position
    }
    return this.#bytes.subarray(position - this.#start, position - this.#start + length)
  }

  /** Where the next frame may start. */
  async seekMagic(from: number): Promise<number> {
    for (let position = from; ; position += MAX_HEADER_BYTES - MAGIC.length) {
      const bytes = await this.read(position, MAX_HEADER_BYTES)
      const found = bytes.indexOf(MAGIC)
      if (found >= 0) return position + found
      if (bytes.length < MAX_HEADER_BYTES) return Infinity
    }
  }

  close(): void {
    freeIfWhole(this.#buffer)
  }
}
