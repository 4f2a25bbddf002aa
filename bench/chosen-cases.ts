import type { Options } from './options.ts'

/** Those of a scenario's cases that `--cases` names, or else all of them. */
export function chosenCases<Case>({ cases }: Options, all: Record<string, Case>): [string, Case][] {
  const unknown = cases?.find((name) => !Object.hasOwn(all, name))
  if (unknown) throw new Error(`There is no case "${unknown}". Choose from: ${Object.keys(all).join(', ')}.`)
  return Object.entries(all).filter(([name]) => cases?.includes(name) ?? true)
}
