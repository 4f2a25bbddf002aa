import { HTTP_OPTIONS } from './http-options.ts'
import {
  ENGINE_OPTIONS,
  GROUP_OPTIONS,
  KAFKA_OPTIONS,
  OUTBOX_OPTIONS,
  POSTGRES_OPTIONS,
  SPOOL_OPTIONS,
  type Values,
} from './options.ts'
import { PRESSURE_OPTIONS } from './pressure-options.ts'

/** The options of a worker, by the names that docs/configuration.md marks their tables with. */
export const RUN_TABLES = {
  KAFKA_OPTIONS,
  POSTGRES_OPTIONS,
  GROUP_OPTIONS,
  SPOOL_OPTIONS,
  OUTBOX_OPTIONS,
  ENGINE_OPTIONS,
  PRESSURE_OPTIONS,
  HTTP_OPTIONS,
}

type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never

/** The same as one table. */
export const RUN_OPTIONS: Intersection<(typeof RUN_TABLES)[keyof typeof RUN_TABLES]> = Object.assign(
  {},
  ...Object.values(RUN_TABLES),
)

export type RunOptions = Values<typeof RUN_OPTIONS> & { untilCaughtUp: boolean; json?: boolean }
