import { Decimal, isDecimal } from './decimal.ts'
import { expected, Unencodable } from './unencodable.ts'

/** `value`, for an encoder, if it reads back the same from 64 bits. */
export function fitDouble(value: unknown): number {
  if (typeof value === 'number') return value
  if (typeof value !== 'bigint' && !isDecimal(value)) throw expected('a number', value)
  const double = Number(value.toString())
  if (!new Decimal(value.toString()).equals(double)) throw new Unencodable('a double would round it')
  return double
}

/** `value`, for an encoder, if it reads back the same from 32 bits. */
export function fitFloat(value: unknown): number {
  const double = fitDouble(value)
  if (Object.is(Math.fround(double), double)) return double
  throw new Unencodable('a 32-bit float would round it. Round it first with Math.fround')
}
