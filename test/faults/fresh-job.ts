import { onTestFinished } from 'vitest'
import { createTopic, type TopicOptions } from '../support/kafka-topic.ts'
import { endCommands } from '../support/millrace.ts'
import { freshDatabase, sharedBrokers } from '../support/shared-servers.ts'
import { Job, type JobOptions } from './job.ts'

/** A job on a new topic, by default on the shared servers. It ends with the test, and shows its logs on a failure. */
export async function freshJob(
  options: Partial<JobOptions> & Pick<TopicOptions, 'configs'> = {},
): Promise<Job> {
  const { brokers = sharedBrokers(), partitions = 3, keysPerPartition = 50 } = options
  // A busy machine must not look like a slow sink. A test of that sets its own.
  const env = { MILLRACE_SLOW_COMMIT: '1m', ...options.env }
  const topic = await createTopic(brokers, { partitions, configs: options.configs })
  const databaseUrl = options.databaseUrl ?? (await freshDatabase())
  const job = new Job({ brokers, topic, partitions, keysPerPartition, databaseUrl, env })
  onTestFinished(async ({ task }) => {
    await job.close()
    if (task.result?.state === 'fail') {
      for (const worker of job.workers) console.error(`Worker ${worker.pid}:\n${worker.log().slice(-6000)}`)
    }
    await endCommands()
  })
  return job
}
