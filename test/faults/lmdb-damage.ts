import assert from 'node:assert/strict'
import { closeSync, openSync, readFileSync, truncateSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'

// A page starts with its number and its transaction (8 bytes each), 2 spare bytes, and then its flags.
const FLAGS_AT = 18
const BRANCH = 1
const LEAF = 2
/** In the first page, after the header, the magic number, the version, an address and the map's size. */
const PAGE_SIZE_AT = 48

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

/** Ways to damage the LMDB folder of a task of the fold topology. */
export const DAMAGE = {
  'a truncated file': (folder) => truncateSync(dataFile(folder), 3 * 4096),
  'a file of noise': (folder) => writeFileSync(dataFile(folder), Buffer.alloc(64 * 1024, 'noise')),
  'zeroed leaves': (folder) => editPages(folder, LEAF, (page) => page.fill(0)),
  'zeroed upper pages': (folder) => editPages(folder, BRANCH, (page) => page.fill(0)),
  'flipped values': (folder) => editPages(folder, LEAF, flipAfter('xxxxxxxx', 7)),
  'flipped keys': (folder) => editPages(folder, LEAF, flipAfter('key-', 6)),
  'flipped keys in upper pages': (folder) => editPages(folder, BRANCH, flipAfter('key-', 6)),
} satisfies Record<string, (folder: string) => void>
