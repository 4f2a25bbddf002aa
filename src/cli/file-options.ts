import { type Command, InvalidArgumentError } from 'commander'
import { FILE_OPTIONS, type FileOptions } from '../dsl/feeds/file-options.ts'
import { flagOf } from './options.ts'

const FLAGS: Record<keyof FileOptions, [value: string, about: string]> = {
  encoding: ['label', "The file's encoding, if it is not UTF-8"],
  delimiter: ['character', 'What parts the cells, if it is not found'],
  columns: ['a,b,c', 'The columns of a file that has no header'],
  decimal: ['mark', 'The decimal mark, if a number such as 1.234 leaves it open'],
  dateOrder: ['order', 'dmy, mdy or ymd, if a date such as 03/04/2026 leaves it open'],
  timeZone: ['zone', 'The zone of times that have no offset'],
}

/** Gives a command the flags that say how a file is read. */
export function addFileOptions(command: Command): Command {
  for (const name of Object.keys(FLAGS) as (keyof FileOptions)[]) {
    const [value, about] = FLAGS[name]
    const [must, test] = FILE_OPTIONS[name]
    command.option(`${flagOf(name)} <${value}>`, about, (text) => {
      const parsed = name === 'columns' ? text.split(',') : text.replace(/^\\t$/, '\t')
      if (!test(parsed)) throw new InvalidArgumentError(`It must be ${must}.`)
      return parsed
    })
  }
  return command
}
