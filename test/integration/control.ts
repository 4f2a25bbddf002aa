import { onTestFinished } from 'vitest'
import { topology } from '../../src/index.ts'
import { KafkaLog } from '../../src/kafka/log.ts'
import { recordingLogger } from '../kafka/recording-logger.ts'
import { sharedBrokers } from '../support/shared-servers.ts'
import type { application } from './application.ts'

/** The first two arguments of an operator's command. */
export function target(app: Awaited<ReturnType<typeof application>>, define: Parameters<typeof topology>[1]) {
  const kafka = { brokers: sharedBrokers(), clientId: app.id }
  const log = new KafkaLog(kafka, recordingLogger().logger)
  onTestFinished(() => log.close())
  return [topology(app.id, define), { database: app.database, log, kafka }] as const
}
