import sortedBtree from 'sorted-btree'

// The package is CommonJS. Node gives its exports as the default, and a bundler gives its own default.
const BTree = sortedBtree.default ?? sortedBtree

/** A B+ tree in string order. */
export type SortedKeys<Value> = InstanceType<typeof BTree<string, Value>>

export function sortedKeys<Value>(): SortedKeys<Value> {
  return new BTree<string, Value>(undefined, compare)
}

export function sortedNumbers<Value>(): InstanceType<typeof BTree<number, Value>> {
  return new BTree<number, Value>(undefined, (a, b) => a - b)
}

function compare(a: string, b: string): number {
  return a < b ? -1 : a === b ? 0 : 1
}
