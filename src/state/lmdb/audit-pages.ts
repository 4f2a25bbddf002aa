import assert from 'node:assert'
import { closeSync, openSync, readSync } from 'node:fs'
import { join } from 'node:path'

// The layout is that of mdb.c in the `lmdb` package, whose version is pinned, on a 64-bit little-endian machine.
const META_PAGES = 2
const META = { pageSize: 48, freeTree: 48, mainTree: 96, lastPage: 144, transaction: 152, bytes: 160 }
const TREE = { depth: 6, overflowPages: 24, root: 40 }
const PAGE = { pointersEnd: 20, header: 24 }
const NODE = { flags: 4, keyBytes: 6, header: 8 }
const OVERFLOW = { flag: 1, pages: 16 }
const WORD = 8

/**
 * Throws unless each page of an LMDB folder has at most one use. No read shows a live page that is also on the
 * list of free ones. A later write would take it, and its keys would then be missing with no error.
 * Gives the number of entries in each leaf, in key order.
 */
export function verifyPages(folder: string): number[] {
  const descriptor = openSync(join(folder, 'data.mdb'), 'r')
  try {
    return new PageCensus(descriptor).take()
  } finally {
    closeSync(descriptor)
  }
}

class PageCensus {
  readonly #descriptor: number
  readonly #pageSize: number
  readonly #meta: Buffer
  readonly #used: Uint8Array

  constructor(descriptor: number) {
    this.#descriptor = descriptor
    const first = this.#read(0, META.bytes)
    this.#pageSize = first.readUInt32LE(META.pageSize)
    const second = this.#read(this.#pageSize, META.bytes)
    this.#meta = word(first, META.transaction) >= word(second, META.transaction) ? first : second
    this.#used = new Uint8Array(word(this.#meta, META.lastPage) + 1).fill(1, 0, META_PAGES)
  }

  take(): number[] {
    const hasOverflow = word(this.#meta, META.mainTree + TREE.overflowPages) > 0
    const leaves = this.#walk(META.mainTree, hasOverflow ? (node) => this.#useOverflow(node) : undefined)
    let previous = 0
    this.#walk(META.freeTree, (node) => {
      const transaction = word(node, NODE.header)
      assert(node.readUInt16LE(NODE.keyBytes) === WORD && transaction > previous)
      assert(transaction <= word(this.#meta, META.transaction))
      previous = transaction
      this.#useFreeList(this.#valueOf(node))
    })
    return leaves.map((page) => nodeCount(this.#read(page * this.#pageSize, PAGE.header)))
  }

  /** Gives the leaves. Without `visit`, they are not read. */
  #walk(tree: number, visit: ((node: Buffer) => void) | undefined): number[] {
    const leaves: number[] = []
    const descend = (page: number, depth: number): void => {
      this.#use(page, 1)
      if (depth === 1) leaves.push(page)
      // In place of a size and flags, a node of an upper page has the number of its child.
      if (depth > 1) for (const node of this.#nodesOf(page)) descend(node.readUIntLE(0, 6), depth - 1)
      else if (visit) for (const node of this.#nodesOf(page)) visit(node)
    }
    const depth = this.#meta.readUInt16LE(tree + TREE.depth)
    if (depth > 0) descend(word(this.#meta, tree + TREE.root), depth)
    return leaves
  }

  /** In key order. Each reaches up to the one that lies after it in the page. */
  #nodesOf(page: number): Buffer[] {
    const bytes = this.#read(page * this.#pageSize, this.#pageSize)
    const body = bytes.subarray(PAGE.header)
    const starts = Array.from({ length: nodeCount(bytes) }, (_, i) => body.readUInt16LE(2 * i))
    const ends = new Map(starts.toSorted((a, b) => a - b).map((start, i, sorted) => [start, sorted[i + 1]]))
    return starts.map((start) => body.subarray(start, ends.get(start)))
  }

  /** Gives the first page of a value that has pages of its own. */
  #useOverflow(node: Buffer): number | undefined {
    if ((node.readUInt16LE(NODE.flags) & OVERFLOW.flag) === 0) return undefined
    const at = NODE.header + node.readUInt16LE(NODE.keyBytes)
    this.#use(word(node, at), word(node, at + OVERFLOW.pages))
    return word(node, at)
  }

  #valueOf(node: Buffer): Buffer {
    const size = node.readUInt32LE(0)
    const page = this.#useOverflow(node)
    if (page !== undefined) return this.#read(page * this.#pageSize + PAGE.header, size)
    const value = node.subarray(NODE.header + WORD)
    assert(size <= value.length)
    return value.subarray(0, size)
  }

  /** A count of words, and then each is a gap (0), a page, or minus the length of the run that starts at the next. */
  #useFreeList(list: Buffer): void {
    const end = word(list, 0) * WORD
    for (let at = WORD; at <= end; at += WORD) {
      const entry = word(list, at)
      if (entry > 0) this.#use(entry, 1)
      if (entry >= 0) continue
      at += WORD
      this.#use(word(list, at), -entry)
    }
  }

  #use(first: number, count: number): void {
    for (let page = first; page < first + count; page++) {
      assert(this.#used[page] === 0, 'a page is used twice, or lies past the end')
      this.#used[page] = 1
    }
  }

  #read(position: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length)
    assert(readSync(this.#descriptor, bytes, 0, length, position) === length, 'the file is cut short')
    return bytes
  }
}

function nodeCount(page: Buffer): number {
  return page.readUInt16LE(PAGE.pointersEnd) / 2
}

function word(bytes: Buffer, at: number): number {
  return Number(bytes.readBigInt64LE(at))
}
