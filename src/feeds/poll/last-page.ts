import { hash } from 'node:crypto'
import { inspect } from 'node:util'
import { printJson } from '../../formats/print-json.ts'

/**
 * A last page has no cursor after it, so it is asked for again, and may have grown by then. This tells its new
 * items from those that have been taken, of which `taken` has the digests.
 */
export function sift(
  items: unknown[],
  taken: string[],
  isLast: boolean,
): { fresh: unknown[]; taken: string[] } {
  if (taken.length === 0 && !isLast) return { fresh: items, taken }
  const digests = items.map((item) => hash('sha256', textOf(item), 'base64').slice(0, 22))
  const left = Map.groupBy(taken, (digest) => digest)
  const fresh = items.filter((_, i) => left.get(digests[i]!)?.pop() === undefined)
  // If the page has become several, the rest are on the later ones. A page with none of them is past those.
  const unmet = fresh.length < items.length || items.length === 0 ? [...left.values()].flat() : []
  return { fresh, taken: isLast ? (items.length === 0 ? taken : digests) : unmet }
}

/** An item as JSON, or as near to that as it can be. */
export function textOf(item: unknown): string {
  try {
    return printJson(item)
  } catch {
    return inspect(item, { depth: 10, maxArrayLength: null, maxStringLength: null })
  }
}
