import { inject } from 'vitest'
import { createTopic, type TopicOptions } from './kafka-topic.ts'
import { createDatabase } from './postgres-server.ts'

/** The brokers of the Kafka that all test files share. A test that stops a server starts its own. */
export function sharedBrokers(): string[] {
  return inject('kafkaBrokers')
}

/** Creates a topic on the shared Kafka and returns its unique name. */
export function freshTopic(options?: TopicOptions): Promise<string> {
  return createTopic(sharedBrokers(), options)
}

/** Creates an empty database on the shared Postgres and returns its URL. */
export function freshDatabase(): Promise<string> {
  return createDatabase(inject('postgresUrl'))
}
