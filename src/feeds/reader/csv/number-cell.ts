import { Ambiguous, BadCell } from './cell.ts'

export type DecimalMark = '.' | ','

const MAX_LENGTH = 1000
const CURRENCY = /^([-+−(]?)\s?\p{Sc}\s?|\s?\p{Sc}(\)?)$/u
/** Digits and signs as they are typed in East Asia. Normalising all would make 102 of 10². */
const FULL_WIDTH = /[＋-．０-９]/g
const SIGN_BEHIND = /^(?:\((.+)\)|(.+)-)$/s

/** Digits in groups of three, or as in India, then a fraction and an exponent. */
function spelling(mark: string, other: string): RegExp {
  const grouped = `[1-9]\\d{0,2}([${other}\\s'’])(?:\\d{3}\\2|\\d\\d\\2)*\\d{3}`
  return new RegExp(`^(?=[${mark}]?\\d)(${grouped}|\\d*)(?:[${mark}](\\d*))?([eE][-+]?\\d+)?$`)
}

const SPELLINGS = { '.': spelling('.', ','), ',': spelling(',', '.') }

/** The cell as a JSON number with all its digits, where `mark` is the decimal mark. */
function reading(cell: string, mark: DecimalMark): string | undefined {
  if (cell.length > MAX_LENGTH) return undefined
  const signed = cell
    .replace(FULL_WIDTH, (wide) => wide.normalize('NFKC'))
    .replace(CURRENCY, '$1$2')
    .replace(SIGN_BEHIND, '-$1$2')
  const [, whole, , fraction, exponent = ''] = SPELLINGS[mark].exec(signed.replace(/^[-+−]/, '')) ?? []
  if (whole === undefined) return undefined
  const digits = whole.replace(/\D/g, '').replace(/^0+/, '') || '0'
  return `${/^[-−]/.test(signed) ? '-' : ''}${digits}${fraction ? `.${fraction}` : ''}${exponent}`
}

/** The mark that a cell shows to be the decimal one, if it can be read in only one way. */
export function markShown(cell: string, isInteger: boolean): DecimalMark | undefined {
  const fits = (mark: DecimalMark): boolean => {
    const number = reading(cell, mark)
    return number !== undefined && (!isInteger || Number.isInteger(Number(number)))
  }
  if (fits('.') === fits(',')) return undefined
  return fits('.') ? '.' : ','
}

/** A cell as a JSON number. No digit goes through a double. */
export function numberOf(cell: string, mark: DecimalMark | undefined, isInteger: boolean): string {
  const [byPoint, byComma] = [reading(cell, '.'), reading(cell, ',')]
  if (mark === undefined && byPoint && byComma && byPoint !== byComma) {
    throw new Ambiguous('a number whose mark may part either thousands or decimals', 'decimal', ['.', ','])
  }
  const number = mark === undefined ? (byPoint ?? byComma) : mark === '.' ? byPoint : byComma
  if (number === undefined) {
    throw new BadCell(
      byPoint || byComma ? `is no number where the decimal mark is "${mark}"` : 'is no number',
    )
  }
  const [, fraction = '', exponent] = /(?:\.(\d+))?e\+?(\d+)$/i.exec(number) ?? []
  // This is how a spreadsheet saves a long id, of which it has dropped the last digits.
  if (isInteger && fraction.length > 0 && Number(exponent) > Math.max(fraction.length, 10)) {
    throw new BadCell('is a whole number that has lost digits')
  }
  return number
}
