import { type TopologyBuilder, topology } from '../../src/index.ts'
import { outputFormats } from '../../src/plan/topic-formats.ts'
import { testDriver } from '../../src/testing/index.ts'
import type { Input, Outcome, Output } from './case.ts'

/** Each record goes through every stage before the next is sent, as in the test driver of Kafka Streams. */
export async function runOnMillrace(
  define: (t: TopologyBuilder) => void,
  input: Input[],
): Promise<Outcome & { codes: string[] }> {
  const app = topology('conformance', define)
  await using driver = await testDriver(app)
  for (const { topic, ...record } of input) await driver.send(topic, record)
  const outputs: Outcome['outputs'] = {}
  for (const topic of outputFormats(app).keys()) {
    const written = driver.output(topic).map(({ key, value, time }) => [key, value, time] as Output)
    if (written.length > 0) outputs[topic] = written
  }
  const codes = driver.deadLetters().map(({ code }) => code)
  return { outputs, refused: codes.length, codes }
}
