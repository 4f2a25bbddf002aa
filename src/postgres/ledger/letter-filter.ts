import type { Parameter } from '../sql.ts'

/** Picks dead letters. One must pass every test that is given. */
export interface LetterFilter {
  id?: number[] | undefined
  topic?: string | undefined
  partition?: number | undefined
  step?: string | undefined
  code?: string | undefined
  /** A part of the reason, in any letter case. */
  reason?: string | undefined
  /** The record's key, as text. */
  key?: string | undefined
  since?: Date | undefined
  until?: Date | undefined
  /** The rows that wait for a parent, in place of dead letters. */
  waiting?: boolean | undefined
}

/** The test for each field, given its parameter. */
const TESTS: Record<keyof LetterFilter, (parameter: string) => string> = {
  id: (ids) => `id in (select json_array_elements_text(${ids})::bigint)`,
  topic: (topic) => `topic = ${topic}`,
  partition: (partition) => `partition = ${partition}`,
  step: (step) => `step = ${step}`,
  code: (code) => `code = upper(${code})`,
  reason: (part) => `strpos(lower(reason), lower(${part})) > 0`,
  key: (key) => `key = convert_to(${key}, 'UTF8')`,
  since: (time) => `created_at >= ${time}::timestamptz`,
  waiting: (isWaiting) => `(retry_at is not null) = ${isWaiting}`,
  until: (time) => `created_at < ${time}::timestamptz`,
}

/** Just the tests that are given, of options that may hold more. */
export function filterOf(options: LetterFilter): LetterFilter {
  const given = Object.entries(options).filter(([name, value]) => name in TESTS && value !== undefined)
  return Object.fromEntries(given)
}

export function conditionOf(
  application: string,
  filter: LetterFilter,
  mayHaveWaiting = true,
): { where: string; parameters: Parameter[] } {
  const parameters: Parameter[] = [application]
  const tests = Object.entries({ ...(mayHaveWaiting && { waiting: false }), ...filterOf(filter) }).map(
    ([name, value]) => {
      const parameter =
        value instanceof Date ? value.toISOString() : Array.isArray(value) ? JSON.stringify(value) : value
      return TESTS[name as keyof LetterFilter](
        `$${parameters.push(typeof parameter === 'boolean' ? String(parameter) : parameter)}`,
      )
    },
  )
  return { where: ['application = $1', ...tests].join(' and '), parameters }
}
