import { randomUUID } from 'node:crypto'
import { stat } from 'node:fs/promises'
import type { FileOptions } from '../../dsl/feeds/file-options.ts'
import type { Source } from '../../dsl/graph.ts'
import { TIMELESS_LIMITS } from '../../embedded/output.ts'
import { MillraceError } from '../../error.ts'
import { type InputOptions, readInputFile } from '../../feeds/reader/input-file.ts'
import { reasonIn } from '../../feeds/reader/row.ts'
import { TopicLoad } from '../../feeds/topic-load.ts'
import { KafkaOutput } from '../../kafka/publish/kafka-output.ts'
import type { ChangeOptions } from '../change-options.ts'
import { inputOf } from '../dev-inputs.ts'
import { loadTopology } from '../load-topology.ts'
import type { KafkaOptions } from '../options.ts'
import { plain } from '../output.ts'
import { printChange } from '../print-change.ts'
import { ProgressBar } from '../progress-bar.ts'
import { kafkaSettings } from '../settings.ts'

const ROWS_SHOWN = 10

type ProduceOptions = KafkaOptions &
  FileOptions &
  ChangeOptions & { key?: string; topology?: string; partitions?: number; skipBadRows: boolean }

/** Loads a file into a topic. A load that stopped halfway could not be run again, so the file is checked first. */
export async function produce(topic: string, file: string, options: ProduceOptions): Promise<void> {
  const output = new KafkaOutput(kafkaSettings(options, 'millrace-produce'), 'millrace-produce')
  try {
    const source = await sourceOf(topic, options.topology)
    const reading = { ...options, keyField: options.key, ...(source && inputOf(source)) }
    const stats = await stat(file).catch(() => undefined)
    if (options.partitions !== undefined && !options.dryRun)
      await output.ensureOutput(topic, options.partitions)
    const destination = await output.destination(topic).catch((error) => {
      if (error.code !== 'TOPIC_MISSING') throw error
      if (options.partitions !== undefined && options.dryRun)
        return { name: topic, partitions: options.partitions, limits: TIMELESS_LIMITS }
      throw new MillraceError(
        error.code,
        `the topic ${topic} does not exist. --partitions <count> creates it`,
      )
    })

    const pass = async (title: string, load: TopicLoad, refuse: (reason: string) => void): Promise<void> => {
      const bar = new ProgressBar(title, stats?.size ?? 0)
      const input: InputOptions = {
        ...reading,
        refused: ({ line, problem }) => refuse(reasonIn(file, line, problem!.reason)),
        progressed: (bytes) => bar.update(bytes, load.records),
      }
      try {
        for await (const { key, value, line } of readInputFile(file, input)) {
          try {
            source?.value.decode(value, 0, value.length)
            load.add(key, value)
          } catch (error) {
            refuse(reasonIn(file, line, (error as Error).message))
          }
          if (load.isFull) await load.flush()
        }
        await load.finish()
      } finally {
        bar.stop()
      }
    }

    let bad = 0
    const note = (reason: string): void => {
      if (++bad <= ROWS_SHOWN) console.error(plain(reason))
    }
    const refusal = (): MillraceError =>
      new MillraceError(
        'INPUT_FILE',
        `${file} has ${counted(bad, 'bad row')}. Mend that, or add --skip-bad-rows`,
      )
    // A pipe can be read only once.
    const isChecked = stats?.isFile() ?? false
    const trial = new TopicLoad(destination)
    if (isChecked || options.dryRun) await pass('checking', trial, note)
    if (bad > 0 && !options.skipBadRows) throw refusal()
    const report = (records: number, verb: string): Promise<void> => {
      const skipped = options.skipBadRows ? bad : 0
      const rest = skipped > 0 ? `, and ${counted(skipped, 'bad row')} skipped` : ''
      return printChange(options, { topic, records, skipped }, [
        `${counted(records, 'record')} ${verb} into ${topic}${rest}`,
      ])
    }
    if (options.dryRun) return await report(trial.records, 'would be loaded')

    const load = new TopicLoad(destination, await output.loader(`millrace-produce-${randomUUID()}`))
    try {
      await pass('loading', load, (reason) => {
        if (!isChecked) note(reason)
        if (!options.skipBadRows) throw refusal()
      })
    } finally {
      await report(await load.published(), 'loaded')
    }
  } finally {
    output.close()
  }
}

async function sourceOf(topic: string, module: string | undefined): Promise<Source | undefined> {
  if (module === undefined) return undefined
  const source = (await loadTopology(module)).sources.find((each) => each.topic === topic)
  if (source === undefined)
    throw new MillraceError('SETTING_INVALID', `${module} does not read the topic ${topic}`)
  return source
}

function counted(count: number, thing: string): string {
  return `${count.toLocaleString('en')} ${thing}${count === 1 ? '' : 's'}`
}
