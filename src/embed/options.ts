import type { OptionSpec } from '../cli/options.ts'
import { RUN_OPTIONS, type RunOptions } from '../cli/run-options.ts'
import type { Logger } from '../engine/ports/logger.ts'
import { MillraceError, messageOf } from '../error.ts'

const { workers: _, ...SPECS } = RUN_OPTIONS

/** The options of `millrace run` in camel case. One that is left out comes from its variable, or has its default. */
export type WorkerOptions = {
  [Name in keyof typeof SPECS]?: string | number | boolean | readonly string[] | undefined
} & {
  /** A pino logger fits. Without one, lines go to standard error. */
  logger?: Logger
  /** Stops once all that the topics and feeds held at the start is committed. */
  untilCaughtUp?: boolean
}

export function runOptionsOf({ logger: _, untilCaughtUp = false, ...given }: WorkerOptions): RunOptions {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(SPECS, name))
  if (unknown !== undefined) throw new MillraceError('SETTING_INVALID', `a worker has no option ${unknown}`)
  const values = Object.entries<OptionSpec>(SPECS).map(([name, spec]) => {
    const text = given[name as keyof typeof SPECS] ?? (process.env[spec.variable] || spec.default)
    try {
      return [name, text === undefined ? undefined : spec.parse(String(text))]
    } catch (error) {
      throw new MillraceError('SETTING_INVALID', `the option ${name} is invalid. ${messageOf(error)}`)
    }
  })
  return { ...Object.fromEntries(values), workers: 1, untilCaughtUp }
}
