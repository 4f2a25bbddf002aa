import { Command, InvalidArgumentError, Option } from 'commander'
import type { Side } from './sides.ts'

export interface Options {
  keys?: number[]
  records?: number
  sides: Side[]
  seconds: number
  keep?: string
  cases?: string[]
  /** Set by the scenario `distance`. */
  delayMs?: number
  nodeFlags: string[]
  workerFlags: string[]
  streamsConfig: string[]
  streamsStore?: 'memory' | 'rocksdb'
  streamsHeap: string
  showLogs?: boolean
}

/** Reads the command line. */
export function readArguments(known: string[], usual: string[]): { scenarios: string[]; options: Options } {
  const words = (text: string): string[] => text.split(' ')
  const command = new Command('npm run bench --')
    .argument('[scenarios...]', `any of ${known.join(', ')}; or all`, usual)
    .option('--keys <counts>', 'key counts, such as 10k,2M', (text) => text.split(',').map(count))
    .option('--records <count>', 'records in the input, such as 5M', count)
    .addOption(
      new Option('--sides <sides...>').choices(['millrace', 'streams']).default(['streams', 'millrace']),
    )
    .option('--seconds <seconds>', 'length of each latency and idle measurement', count, 15)
    .option(
      '--cases <names>',
      'only these rows of `inputs`, `interfaces`, `nexmark`, `hot-key` or `distance`',
      (text) => text.split(','),
    )
    .option('--keep <folder>', 'keep generated backlogs here, and use them again')
    .option('--node-flags <flags>', "for Millrace's Node: --node-flags='--cpu-prof'", words, [])
    .option('--worker-flags <flags>', 'for `millrace run`', words, [])
    .option('--streams-config <settings>', "for Kafka Streams: 'name=value name=value'", words, [])
    .addOption(new Option('--streams-store <store>', 'in place of the best').choices(['memory', 'rocksdb']))
    .option('--streams-heap <size>', 'as the JVM takes it, such as 512m', '3g')
    .option('--show-logs', "print each worker's log when it ends")
    .parse()

  const chosen: string[] = command.processedArgs[0]
  const scenarios = chosen.includes('all') ? known : chosen
  const unknown = scenarios.find((name) => !known.includes(name))
  if (unknown) command.error(`There is no scenario "${unknown}". Choose from: ${known.join(', ')}, all.`)
  return { scenarios, options: command.opts<Options>() }
}

function count(text: string): number {
  const value = Math.round(Number(text.replace(/k$/i, 'e3').replace(/m$/i, 'e6')))
  if (!(value > 0)) throw new InvalidArgumentError('Give a count such as 500, 10k or 2M.')
  return value
}
