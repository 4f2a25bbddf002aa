import type { Wanted } from '../fields-read.ts'
import { runSource } from '../run-source.ts'
import { type Reader, scanner } from './scanner.ts'
import { quoteName, type Shape } from './shape.ts'

const SKIP_SPACE = 'if (bytes[at] <= 32) at = skipSpace(at)'

/**
 * Compiles a reader for `root`, with one function for each place that holds objects or arrays.
 * The source is made of the templates below and of integers. Field names reach it only as data.
 * With `wanted`, other fields are checked and left out.
 */
export function compileReader(root: Shape, rootWanted?: Wanted): Reader {
  const names: string[] = []
  const functions: string[] = []
  const readers = new Map<Shape, string>()

  function readerOf(shape: Shape | undefined, wanted: Wanted | undefined): string {
    if (!shape || (!shape.items && shape.layouts.length === 0)) return 'readScalar'
    if (readers.has(shape)) return readers.get(shape)!
    const reader = `read${readers.size}`
    readers.set(shape, reader)
    const array = shape.items ? `if (${is('[')}) return readArray(at, ${readerOf(shape.items, wanted)})` : ''
    const fields = readFields(shape, wanted, shape.layouts, 0)
    functions.push(`function ${reader}(at) {
      ${array}
      if (!(${is('{')})) return readScalar(at)
      at++
      ${fields}
    }`)
    return reader
  }

  /** Reads on after `count` fields, which all of `layouts` share. So no byte is read twice. */
  function readFields(shape: Shape, wanted: Wanted | undefined, layouts: string[][], count: number): string {
    const ending = layouts.find((layout) => layout.length === count)
    const longer = layouts.filter((layout) => layout !== ending)
    const branches = Array.from(
      Map.groupBy(longer, (layout) => layout[count]!),
      ([name, sharing]) => `if (${matches(quoteName(name))}) {
        at += ${quoteName(name).length}
        ${SKIP_SPACE}
        ${expect(':')}
        const value${count} = ${keeps(wanted, name) ? readerOf(shape.fields.get(name), wanted?.get(name)) : 'skipValue'}(at)
        if (value${count} === undefined) return
        at = cursor.at
        ${readFields(shape, wanted, sharing, count + 1)}
      }`,
    )
    return `${SKIP_SPACE}
      ${ending ? `if (${is('}')}) { cursor.at = at + 1; return ${objectOf(wanted, ending)} }` : ''}
      ${count > 0 && branches.length > 0 ? expect(',') : ''}
      ${branches.join('\n')}
      return`
  }

  /** A computed name makes an own property even of `__proto__`, as JSON.parse does. */
  function objectOf(wanted: Wanted | undefined, layout: string[]): string {
    const fields = layout.map(
      (name, place) => keeps(wanted, name) && `[name${names.push(name) - 1}]: value${place}`,
    )
    return `{ ${fields.filter(Boolean).join(', ')} }`
  }

  const reader = readerOf(root, rootWanted)
  const source = `const { ${Object.keys(scanner).join(', ')} } = scanner
    const [${names.map((_, index) => `name${index}`).join(', ')}] = names
    ${functions.join('\n')}
    return ${reader}`
  return runSource(source, { scanner, names })
}

function keeps(wanted: Wanted | undefined, name: string): boolean {
  return wanted?.has(name) ?? true
}

function is(character: string): string {
  return `bytes[at] === ${character.charCodeAt(0)}`
}

function expect(character: string): string {
  return `if (!(${is(character)})) return
    at++
    ${SKIP_SPACE}`
}

function matches(expected: Buffer): string {
  const tests: string[] = []
  let at = 0
  for (; at + 4 <= expected.length; at += 4) {
    tests.push(`view.getInt32(at + ${at}, true) === ${expected.readInt32LE(at)}`)
  }
  for (; at < expected.length; at++) tests.push(`bytes[at + ${at}] === ${expected[at]}`)
  return tests.join(' && ')
}
