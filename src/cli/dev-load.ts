import type { FileOptions } from '../dsl/feeds/file-options.ts'
import type { EmbeddedLog } from '../embedded/log.ts'
import type { DeadLetter } from '../engine/ports/ledger.ts'
import type { Logger } from '../engine/ports/logger.ts'
import { readInputFile } from '../feeds/reader/input-file.ts'
import { READ_STEP, type Row, reasonIn } from '../feeds/reader/row.ts'
import { sendDeadLetters } from '../postgres/ledger/dead-letters.ts'
import { Pipeline } from '../postgres/pipeline.ts'
import type { Database } from '../postgres/sql.ts'
import type { DevInput } from './dev-inputs.ts'

/** Loads the files into their topics, and gives a dead letter for each CSV row that makes no record. */
export async function loadInputs(
  log: EmbeddedLog,
  inputs: DevInput[],
  options: FileOptions,
  logger: Logger,
): Promise<DeadLetter[]> {
  const letters: DeadLetter[] = []
  for (const { topic, file, ...input } of inputs) {
    const refused = ({ line, bytes, problem }: Row): void => {
      const place = { topic, topicId: topic, partition: 0, offset: line, timestamp: Date.now() }
      const cause = { step: READ_STEP, code: problem!.code, reason: reasonIn(file, line, problem!.reason) }
      letters.push({ ...place, key: null, value: bytes, headers: [], ...cause })
    }
    const records = await log.append(topic, readInputFile(file, { ...options, ...input, refused }))
    logger.info({ topic, records }, 'input loaded')
  }
  return letters
}

/** Only once the worker has made Millrace's tables. */
export function keepDeadLetters(
  database: Database,
  application: string,
  letters: DeadLetter[],
): Promise<void> {
  return database.transaction((transaction) => {
    const pipeline = new Pipeline(transaction)
    sendDeadLetters(pipeline, application, letters)
    return pipeline.drain()
  })
}
