import type { Job } from '../job.ts'
import { TOPIC_RESULT } from '../topic-result.ts'

export const CHARGES: Job = {
  title: 'A map from Kafka to Kafka',
  module: 'bench/topologies/charges.ts',
  javaClass: 'Charges',
  result: TOPIC_RESULT,
}
