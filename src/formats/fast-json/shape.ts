import { isDecimal } from '../decimal.ts'
import type { Wanted } from '../fields-read.ts'

/** What has been seen at one place in the payloads. A scalar is expected anywhere, so none is recorded. */
export interface Shape {
  /** The lists of field names that objects had here, each in its order. */
  layouts: string[][]
  /** The shapes of the fields that held an object or an array. */
  fields: Map<string, Shape>
  /** The shape of the items, if there was an array here. */
  items: Shape | undefined
}

/** Bounds the compiled code, roughly in bytes of JSON. V8 does not optimise a function much larger. */
const ROOM = 4096
const ROOM_PER_ENTRY = 8
const MAX_DEPTH = 16

/** The union of the shapes of some values, as far as there is room. */
export class ShapeLearner {
  readonly shape: Shape = emptyShape()
  /** Whether something was left out for lack of room. */
  full = false
  /** Grows whenever the shape does. */
  size = 0

  /** Adds a parsed JSON value, less what is inside the fields that are not `wanted`. */
  learn(value: unknown, wanted?: Wanted): void {
    if (isContainer(value)) this.#add(this.shape, value, wanted, 0)
  }

  #add(shape: Shape, value: object, wanted: Wanted | undefined, depth: number): void {
    if (depth === MAX_DEPTH) return
    if (Array.isArray(value)) {
      if (!shape.items && !this.#take(ROOM_PER_ENTRY)) return
      shape.items ??= emptyShape()
      for (const item of value) if (isContainer(item)) this.#add(shape.items, item, wanted, depth + 1)
      return
    }
    const names = Object.keys(value)
    if (!shape.layouts.some((layout) => sameNames(layout, names))) {
      const size = names.reduce((sum, name) => sum + quoteName(name).length + ROOM_PER_ENTRY, ROOM_PER_ENTRY)
      if (!this.#take(size)) return
      shape.layouts.push(names)
    }
    for (const [name, member] of Object.entries(value)) {
      if (!isContainer(member) || wanted?.has(name) === false) continue
      if (!shape.fields.has(name)) shape.fields.set(name, emptyShape())
      this.#add(shape.fields.get(name)!, member, wanted?.get(name), depth + 1)
    }
  }

  #take(size: number): boolean {
    const fits = this.size + size <= ROOM
    if (fits) this.size += size
    else this.full = true
    return fits
  }
}

/** The bytes that a field's name is expected as. */
export function quoteName(name: string): Buffer {
  return Buffer.from(JSON.stringify(name))
}

function emptyShape(): Shape {
  return { layouts: [], fields: new Map(), items: undefined }
}

function isContainer(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !isDecimal(value)
}

function sameNames(a: string[], b: string[]): boolean {
  return a.length === b.length && a.every((name, place) => name === b[place])
}
