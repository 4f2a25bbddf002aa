let count = 0

/**
 * Runs generated code, in which the properties of `given` are variables, and gives what it returns. Throws an
 * `EvalError` if Node was started with --disallow-code-generation-from-strings.
 */
export function runSource<Result>(source: string, given: Record<string, unknown>): Result {
  // V8 lets equal sources share what they learn of shapes, which makes them six times as slow. So each has a number.
  return new Function(...Object.keys(given), `'use strict' // ${count++}\n${source}`)(...Object.values(given))
}
