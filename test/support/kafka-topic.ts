import { Admin } from '@platformatic/kafka'
import { eventually } from './eventually.ts'
import { uniqueName } from './unique-name.ts'

export interface TopicOptions {
  /** The default is a unique name. */
  name?: string
  /** The default is 1. */
  partitions?: number
  /** Topic settings: `{ 'cleanup.policy': 'compact' }`. */
  configs?: Record<string, string>
}

/** Runs `use` with an admin client, and closes the client. */
export async function withAdmin<T>(brokers: string[], use: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = new Admin({ clientId: 'millrace-test', bootstrapBrokers: brokers, retryDelay: 50 })
  try {
    return await use(admin)
  } finally {
    await admin.close()
  }
}

/** Creates a topic, with a replica on up to three brokers, and returns its name once its leaders answer. */
export function createTopic(brokers: string[], options: TopicOptions = {}): Promise<string> {
  const { name = uniqueName(), partitions = 1 } = options
  const configs = Object.entries(options.configs ?? {}).map(([name, value]) => ({ name, value }))
  const latest = Array.from({ length: partitions }, (_, partitionIndex) => ({
    partitionIndex,
    timestamp: -1n,
  }))
  return withAdmin(brokers, async (admin) => {
    await admin.createTopics({ topics: [name], partitions, replicas: Math.min(brokers.length, 3), configs })
    await eventually(() => {
      admin.clearMetadata()
      return admin.listOffsets({ topics: [{ name, partitions: latest }] })
    })
    return name
  })
}
