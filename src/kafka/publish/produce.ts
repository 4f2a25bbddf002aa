import { createAPI, produceV9, Writer } from '@platformatic/kafka'
import type { AddressedBatch } from '../../outbox/encoded-output.ts'
import type { Broker } from '../broker.ts'

const ALL_REPLICAS = -1
const TIMEOUT_MS = 10_000

type Request = [transactionalId: string | null, batches: AddressedBatch[]]

// The client's own request would encode the records itself.
function createRequest(...[transactionalId, batches]: Request): Writer {
  return Writer.create()
    .appendString(transactionalId)
    .appendInt16(ALL_REPLICAS)
    .appendInt32(TIMEOUT_MS)
    .appendArray([...Map.groupBy(batches, ({ topic }) => topic)], (writer, [topic, ofTopic]) =>
      writer
        .appendString(topic)
        .appendArray(ofTopic, (writer, { partition, batch }) =>
          writer.appendInt32(partition).appendBytes(batch),
        ),
    )
    .appendTaggedFields()
}

const PRODUCE = createAPI<Request, produceV9.ProduceResponse>(
  produceV9.api.key,
  produceV9.api.version,
  createRequest,
  produceV9.parseResponse,
)

/** A partition that did not take its batch. */
export interface Refused {
  topic: string
  errorCode: number
}

/** Writes at most one batch to each partition, and waits for all replicas in sync. */
export async function produce(leader: Broker, ...request: Request): Promise<Refused[]> {
  const { responses } = await leader.call([PRODUCE], ...request)
  return responses.flatMap(({ name, partitionResponses }) =>
    partitionResponses
      .filter(({ errorCode }) => errorCode !== 0)
      .map(({ errorCode }) => ({ topic: name, errorCode })),
  )
}
