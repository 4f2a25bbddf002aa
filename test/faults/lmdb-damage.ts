import assert from 'node:assert/strict'
import { closeSync, openSync, readFileSync, truncateSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'

// A page starts with its number and its transaction (8 bytes each), 2 spare bytes, and then its flags.
const FLAGS_AT = 18
const POINTERS_END_AT = 20
const PAGE_HEADER = 24
const BRANCH = 1
const LEAF = 2
/** In the first page, after the header, the magic number, the version, an address and the map's size. */
const PAGE_SIZE_AT = 48
const FREE_ROOT_AT = 88
const MAIN_ROOT_AT = 136
const TRANSACTION_AT = 152

const dataFile = (folder: string): string => join(folder, 'data.mdb')

/** Changes every page of one kind in place, stale copies too, so that the live ones are among them. */
function editPages(folder: string, kind: number, edit: (page: Buffer) => void): void {
  const file = readFileSync(dataFile(folder))
  const size = file.readUInt32LE(PAGE_SIZE_AT)
  const descriptor = openSync(dataFile(folder), 'r+')
  let changed = 0
  for (let at = 2 * size; at < file.length; at += size) {
    const page = Buffer.from(file.subarray(at, at + size))
    if ((page.readUInt16LE(FLAGS_AT) & 0xff) !== kind) continue
    edit(page)
    if (page.equals(file.subarray(at, at + size))) continue
    writeSync(descriptor, page, 0, size, at)
    changed++
  }
  closeSync(descriptor)
  assert.notEqual(changed, 0, 'the file has no such page')
}

/** Flips a bit in the byte that is `skip` bytes after the start of each `text`. */
function flipAfter(text: string, skip: number): (page: Buffer) => void {
  return (page) => {
    for (let at = page.indexOf(text); at >= 0; at = page.indexOf(text, at + skip + 1))
      page[at + skip]! ^= 0x40
  }
}

/** Puts a live leaf in place of a page that the last transaction freed. Every read still works. */
function freeLivePage(folder: string): void {
  const file = readFileSync(dataFile(folder))
  const size = file.readUInt32LE(PAGE_SIZE_AT)
  const word = (at: number): number => Number(file.readBigInt64LE(at))
  const meta = word(TRANSACTION_AT) >= word(size + TRANSACTION_AT) ? 0 : size
  const lastNodeUnder = (rootAt: number): { page: number; node: number } => {
    for (let page = word(meta + rootAt); ; ) {
      const body = page * size + PAGE_HEADER
      const node = body + file.readUInt16LE(body + file.readUInt16LE(page * size + POINTERS_END_AT) - 2)
      if (file[page * size + FLAGS_AT] === LEAF) return { page, node }
      page = file.readUInt32LE(node)
    }
  }
  // A node's header and key take 16 bytes. Its list starts with its length, and ends with a page.
  const list = lastNodeUnder(FREE_ROOT_AT).node + 16
  file.writeBigInt64LE(BigInt(lastNodeUnder(MAIN_ROOT_AT).page), list + 8 * word(list))
  writeFileSync(dataFile(folder), file)
}

/** Ways to damage the LMDB folder of a task of the fold topology. */
export const DAMAGE = {
  'a truncated file': (folder) => truncateSync(dataFile(folder), 3 * 4096),
  'a file of noise': (folder) => writeFileSync(dataFile(folder), Buffer.alloc(64 * 1024, 'noise')),
  'zeroed leaves': (folder) => editPages(folder, LEAF, (page) => page.fill(0)),
  'zeroed upper pages': (folder) => editPages(folder, BRANCH, (page) => page.fill(0)),
  'flipped values': (folder) => editPages(folder, LEAF, flipAfter('xxxxxxxx', 7)),
  'flipped keys': (folder) => editPages(folder, LEAF, flipAfter('key-', 6)),
  'flipped keys in upper pages': (folder) => editPages(folder, BRANCH, flipAfter('key-', 6)),
  'a live page on the free list': freeLivePage,
} satisfies Record<string, (folder: string) => void>
