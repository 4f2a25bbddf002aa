import { arrayType } from './array.ts'
import { BOOLEAN } from './boolean.ts'
import { BYTEA } from './bytea.ts'
import type { ColumnType } from './column-type.ts'
import { DATE } from './date.ts'
import { floatType } from './float.ts'
import { integerType } from './integer.ts'
import { intervalType } from './interval.ts'
import { jsonType } from './json.ts'
import { moneyType, numericType } from './numeric.ts'
import { byteLimitedType, charType, OPAQUE, TEXT, varcharType } from './text.ts'
import { timeType, zonedTimeType } from './time.ts'
import { timestampType } from './timestamp.ts'
import { UUID } from './uuid.ts'

/** A row of `pg_type`. In a chain, a domain is followed by its base and an array by its element. */
export interface CatalogType {
  /** Qualified and quoted, with no typmod. */
  name: string
  /** `typtype`: `d` is a domain and `e` an enum. */
  kind: string
  /** What a domain applies to its base. */
  typmod: number
  notNull: boolean
  hasDefault: boolean
  delimiter: string
  /** For `money`, the decimal places that `lc_monetary` gives it. */
  moneyScale: number | null
}

const BUILT_IN: Record<string, (typmod: number, type: CatalogType) => ColumnType> = {
  int2: () => integerType(16),
  int4: () => integerType(32),
  int8: () => integerType(64),
  numeric: numericType,
  money: (_typmod, type) => moneyType(type.moneyScale!),
  float4: () => floatType(32),
  float8: () => floatType(64),
  text: () => TEXT,
  varchar: varcharType,
  bpchar: charType,
  name: () => byteLimitedType(63),
  char: () => byteLimitedType(1),
  bool: () => BOOLEAN,
  uuid: () => UUID,
  bytea: () => BYTEA,
  date: () => DATE,
  time: timeType,
  timetz: zonedTimeType,
  timestamp: (typmod) => timestampType(typmod, false),
  timestamptz: (typmod) => timestampType(typmod, true),
  interval: intervalType,
  json: () => jsonType(false),
  jsonb: () => jsonType(true),
}

/** The rules for the first type of `chain`. The constraints of a domain are left to the server. */
export function resolveType([type, ...below]: CatalogType[], typmod: number): ColumnType {
  if (type!.kind === 'd') return resolveType(below, type!.typmod)
  if (type!.kind === 'e') return TEXT
  if (below.length === 0) return BUILT_IN[builtInName(type!)]?.(typmod, type!) ?? OPAQUE
  const [element, ...belowElement] = withoutDomains(below)
  const takesArrays = belowElement.length > 0 || builtInName(element!).startsWith('json')
  return arrayType(resolveType(below, typmod), below[0]!.delimiter, takesArrays)
}

/** The chain from its first type that is not a domain. */
export function withoutDomains(chain: CatalogType[]): CatalogType[] {
  return chain.slice(chain.findIndex((type) => type.kind !== 'd'))
}

/** Empty for a type that is not built in. */
export function builtInName(type: CatalogType): string {
  return /^pg_catalog\."?(\w+)/.exec(type.name)?.[1] ?? ''
}
