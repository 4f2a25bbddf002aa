import type { EngineSettings } from '../engine/settings.ts'
import type { KafkaSettings } from '../kafka/settings.ts'
import type { PostgresSettings } from '../postgres/pool.ts'
import { pressureSettings } from './pressure-settings.ts'
import type { RunOptions } from './run-options.ts'
import { engineSettings, kafkaSettings, postgresSettings } from './settings.ts'

export interface ServerSettings {
  kafka: KafkaSettings
  postgres: PostgresSettings
}

/** Refuses options that are missing or contradict each other. */
export function runSettings(
  options: RunOptions,
  application: string,
): { servers: ServerSettings; settings: EngineSettings } {
  const servers = { kafka: kafkaSettings(options, application), postgres: postgresSettings(options) }
  const mode = { untilCaughtUp: options.untilCaughtUp, failFast: false }
  const settings = engineSettings(options, pressureSettings(options), mode)
  return { servers, settings: { ...settings, deadLetterKeepMs: options.deadLetterKeep } }
}
