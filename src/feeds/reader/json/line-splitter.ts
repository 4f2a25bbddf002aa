import { CARRIAGE_RETURN, isSpace, LINE_FEED, Splitter } from './splitter.ts'

/** JSON Lines: each line that is not blank is a record, valid or not. */
export class LineSplitter extends Splitter {
  protected starts(byte: number): boolean {
    return !isSpace(byte)
  }

  protected ends(byte: number): boolean {
    return byte === LINE_FEED || byte === CARRIAGE_RETURN
  }
}
