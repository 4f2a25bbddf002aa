import type { KafkaLog } from '../kafka/log.ts'
import type { KafkaSettings } from '../kafka/settings.ts'
import type { Database } from '../postgres/sql.ts'

/** What an operator's command works with. Nothing connects before it is used. */
export interface Servers {
  database: Database
  log: KafkaLog
  kafka: KafkaSettings
}
