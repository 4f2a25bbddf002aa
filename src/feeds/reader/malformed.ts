/** Why the rest of a file cannot be read. */
export class Malformed extends Error {
  readonly line: number | undefined
  /** The part of the file that shows it. It is apart from the message, since logs hold no payloads. */
  readonly found: string | undefined

  constructor(line: number | undefined, cause: string, found?: string) {
    super(cause)
    this.line = line
    this.found = found
  }

  /** A sentence with the file, the line, the cause and what was found. */
  in(file: string): string {
    const line = this.line === undefined ? '' : `, line ${this.line}`
    return `Cannot read ${file}${line}: ${this.message}.${this.found === undefined ? '' : ` Found: ${this.found}`}`
  }
}
