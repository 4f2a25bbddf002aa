import { MillraceError, Trouble } from '../../error.ts'
import type { Cell, Column } from '../column.ts'
import { copyFieldOf } from './copy-field.ts'
import { Refusal } from './refusal.ts'
import { type CatalogType, resolveType, withoutDomains } from './resolve-type.ts'

/** A row of `pg_attribute`, with the chain of its type. */
export interface Attribute {
  name: string
  type: string
  typmod: number
  notNull: boolean
  hasDefault: boolean
  generated: boolean
  alwaysIdentity: boolean
  /** Qualified and quoted. */
  collation: string | null
  /** Its collation, or that of a unique index on it, holds some different strings equal. */
  looseCollation: boolean
  chain: CatalogType[]
}

/** Builds a column of `table`. If a trigger may fill a row, NOT NULL is left to the server. */
export function createColumn(table: string, attribute: Attribute, filledByTrigger: boolean): Column {
  const { name, chain } = attribute
  const type = resolveType(chain, attribute.typmod)
  const base = withoutDomains(chain)[0]!
  // A domain refuses NULL before any trigger runs.
  const domainNotNull = chain.slice(0, chain.indexOf(base)).some((domain) => domain.notNull)
  const notNull = domainNotNull || (attribute.notNull && !filledByTrigger)
  const hasDefault = attribute.hasDefault || chain[0]!.hasDefault
  const subject = `Column ${JSON.stringify(name)} (${attribute.type}) of ${table}`

  function refused(reason: string): MillraceError {
    return new MillraceError('VALUE_REFUSED', `${subject} cannot take this value: ${reason}.`)
  }

  function check(value: unknown): Cell {
    if (value === null) {
      if (notNull) throw refused('it is null, and the column is NOT NULL')
      return null
    }
    try {
      return type.check(value)
    } catch (error) {
      throw error instanceof Refusal ? refused(error.reason) : error
    }
  }

  function refuseAll(): never {
    const how = attribute.generated ? 'a generated column' : 'GENERATED ALWAYS AS IDENTITY'
    throw new Trouble(
      'COLUMN_GENERATED',
      `${subject} is ${how}, so it cannot be written. Leave it out of the row.`,
    )
  }

  // An explicit cast to a typmod or a domain would cut text. The assignment to the column raises instead.
  const cast = (element: string): string => `(${element})${type.via ? `::${type.via}` : ''}::${base.name}`

  return {
    name,
    type: attribute.type,
    required: notNull && !hasDefault,
    notNull: domainNotNull || attribute.notNull,
    hasDefault,
    check: attribute.generated || attribute.alwaysIdentity ? refuseAll : check,
    comparesExactly: type.comparesExactly && !attribute.looseCollation,
    wire: type.wire,
    cast,
    comparable: (element) =>
      attribute.collation === null ? cast(element) : `(${cast(element)} collate ${attribute.collation})`,
    copyField: copyFieldOf(base, type.wire),
  }
}
