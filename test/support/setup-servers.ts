import type { TestProject } from 'vitest/node'
import { startKafka } from './kafka-server.ts'
import { startPostgres } from './postgres-server.ts'

declare module 'vitest' {
  export interface ProvidedContext {
    kafkaBrokers: string[]
    postgresUrl: string
  }
}

/** Starts the shared Kafka and Postgres, and returns the function that stops them. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  // No test crashes this Postgres, so it need not wait for the disk.
  const starting = [startKafka(), startPostgres({ settings: { fsync: 'off' } })] as const
  const stop = async (): Promise<void> => {
    await Promise.allSettled(starting.map(async (server) => (await server).stop()))
  }
  try {
    const [kafka, postgres] = await Promise.all(starting)
    project.provide('kafkaBrokers', kafka.brokers)
    project.provide('postgresUrl', postgres.url)
  } catch (error) {
    await stop()
    throw error
  }
  return stop
}
