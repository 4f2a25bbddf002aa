import { runSource } from './run-source.ts'

/**
 * A function that makes a plain object, with each of `names` taken in turn from its getter. It is compiled,
 * since setting properties by name in a loop takes twice as long. Names reach the code only as data.
 */
export function objectMaker<In>(names: string[], getters: ((input: In) => unknown)[]): (input: In) => object {
  const constants = names.map((_, i) => `const name${i} = names[${i}], get${i} = getters[${i}]`)
  // A computed name makes an own property even of `__proto__`.
  const fields = names.map((_, i) => `[name${i}]: get${i}(input)`)
  const source = `${constants.join('\n')}\nreturn (input) => ({ ${fields.join(', ')} })`
  try {
    return runSource(source, { names, getters })
  } catch (error) {
    if (!(error instanceof EvalError)) throw error
    return (input) => Object.fromEntries(names.map((name, i) => [name, getters[i]!(input)]))
  }
}
