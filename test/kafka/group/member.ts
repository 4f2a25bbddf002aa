import { expect, onTestFinished } from 'vitest'
import type { Offer } from '../../../src/engine/ports/group.ts'
import type { GroupOptions } from '../../../src/kafka/group/options.ts'
import { KafkaThread } from '../../../src/kafka/thread/kafka-thread.ts'
import type { TaskId } from '../../../src/plan/task-id.ts'
import { eventually } from '../../support/eventually.ts'
import { uniqueName } from '../../support/unique-name.ts'
import { recordingLogger } from '../recording-logger.ts'

/** A worker's side of a group: it runs whatever it is given, and keeps each assignment. */
export class TestMember {
  readonly thread: KafkaThread
  readonly group: KafkaThread['group']
  readonly history: TaskId[][] = []
  readonly lines: string[]
  stages: Offer['stages']
  stuck = false

  constructor(
    brokers: string[],
    groupId: string,
    stages: Offer['stages'],
    options: Partial<GroupOptions> = {},
    Thread = KafkaThread,
  ) {
    const { logger, lines } = recordingLogger()
    const settings = { brokers, clientId: 'test' }
    const defaults = {
      settings,
      groupId,
      instanceId: uniqueName(),
      sessionTimeoutMs: 120_000,
      stuckAfterMs: 600_000,
    }
    this.lines = lines
    this.stages = stages
    this.thread = new Thread({ ...defaults, ...options }, logger)
    this.group = this.thread.group
    this.group.join({ stages, running: [], onDisk: [], onlyCopies: [] }, (tasks) => {
      this.history.push(tasks)
      this.offer(this.stages)
    })
    const timer = setInterval(() => this.stuck || this.group.alive(), 100)
    onTestFinished(() => {
      clearInterval(timer)
      return this.thread.close()
    })
  }

  get tasks() {
    return this.history.at(-1)
  }

  offer(stages: Offer['stages']) {
    this.stages = stages
    this.group.update({ stages, running: this.tasks ?? [], onDisk: [], onlyCopies: [] })
  }

  async holds(count: number) {
    await eventually(() => expect(this.tasks, this.lines.join('\n')).toHaveLength(count))
    return this
  }
}
