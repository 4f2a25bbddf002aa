import { MillraceError } from '../error.ts'
import type { Format } from '../formats/format.ts'

// Modules are loaded without a type check, so the builders check what the types promise.

export function invalidTopology(message: string): MillraceError {
  return new MillraceError('TOPOLOGY_INVALID', message)
}

/** Kafka's rule for topics, which also makes a name safe as a folder. */
export function requireName(name: unknown, what: string): void {
  if (typeof name !== 'string' || !/^(?!\.\.?$)[\w.-]{1,249}$/.test(name)) {
    const found = typeof name === 'string' ? JSON.stringify(name) : `a value of type ${typeof name}`
    throw invalidTopology(
      `${what} must be 1 to 249 letters, digits, dots, dashes or underscores, not ${found}`,
    )
  }
}

export function requireText(text: unknown, what: string): void {
  if (typeof text !== 'string' || text.trim() === '')
    throw invalidTopology(`${what} must be a non-empty string`)
}

/** An async callback would hand on a promise, which as a filter's answer is always true. */
export function requireCallback(callback: unknown, what: string): void {
  if (typeof callback !== 'function') throw invalidTopology(`${what} must be a function`)
  if (callback.constructor.name === 'AsyncFunction') throw invalidTopology(`${what} must not be async`)
}

/** An option that is misspelt and then ignored would change results in silence. */
export function requireOptions(options: unknown, known: string[], what: string): void {
  if (typeof options !== 'object' || options === null) {
    throw invalidTopology(`${what} needs its options: { ${known.join(', ')} }`)
  }
  const unknown = Object.keys(options).find((name) => !known.includes(name))
  if (unknown !== undefined) {
    throw invalidTopology(`${what} has no option "${unknown}"; it takes ${known.join(', ')}`)
  }
}

export function requireFormat(format: Format<unknown> | undefined, what: string): asserts format {
  if (typeof format?.decode !== 'function' || '~standard' in format) {
    throw invalidTopology(`${what} needs a format, such as json(schema), text() or bytes()`)
  }
}

export function requireWritable(format: Format<unknown> | undefined, what: string): asserts format {
  requireFormat(format, what)
  if (format.encoder === undefined) throw invalidTopology(`${what} cannot be written as ${format.name}`)
}
