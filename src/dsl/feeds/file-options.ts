/** What a file cannot say for itself. Each is needed only if a message asks for it. */
export interface FileOptions {
  /** A label that `TextDecoder` knows, such as `'windows-1252'` or `'utf-16le'`. UTF-8 unless given. */
  encoding?: string
  /** What parts the cells. Otherwise it is whichever of comma, semicolon, tab and `|` fits the file. */
  delimiter?: string
  /** The names of the columns, for a file with no header. */
  columns?: string[]
  /** The decimal mark, which says whether `1.234` is about one or about a thousand. */
  decimal?: '.' | ','
  /** Says which of day, month and year comes where in `03/04/2026`. */
  dateOrder?: 'dmy' | 'mdy' | 'ymd'
  /** The zone of times that have no offset, such as `'Europe/Berlin'` or `'UTC'`. */
  timeZone?: string
}

/** For each option, what it must be, and the test of that. */
export const FILE_OPTIONS: Record<keyof FileOptions, [must: string, test: (value: unknown) => boolean]> = {
  encoding: [
    "an encoding's label, such as windows-1252",
    (value) => works(() => new TextDecoder(`${value}`)),
  ],
  delimiter: [
    'one ASCII character that is no quote or line break',
    (value) => typeof value === 'string' && /^[\t -!#-~]$/.test(value),
  ],
  columns: [
    'a list of names',
    (value) => Array.isArray(value) && value.length > 0 && value.every((name) => typeof name === 'string'),
  ],
  decimal: ['a point or a comma', (value) => value === '.' || value === ','],
  dateOrder: ['dmy, mdy or ymd', (value) => value === 'dmy' || value === 'mdy' || value === 'ymd'],
  timeZone: [
    'a time zone, such as Europe/Berlin or UTC',
    (value) => works(() => new Intl.DateTimeFormat('en', { timeZone: `${value}` })),
  ],
}

function works(attempt: () => unknown): boolean {
  try {
    attempt()
    return true
  } catch {
    return false
  }
}
