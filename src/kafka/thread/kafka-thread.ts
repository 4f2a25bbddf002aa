import { MessageChannel, type MessagePort, type Worker } from 'node:worker_threads'
import type { Group } from '../../engine/ports/group.ts'
import type { Log } from '../../engine/ports/log.ts'
import type { Logger } from '../../engine/ports/logger.ts'
import type { OutputLog } from '../../outbox/ports.ts'
import type { GroupOptions } from '../group/options.ts'
import { connect } from './channel.ts'
import { GroupProxy } from './group-proxy.ts'
import { LogProxy } from './log-proxy.ts'
import { OutputProxy } from './output-proxy.ts'
import { startThread } from './start-thread.ts'

export interface ThreadData {
  options: GroupOptions
  ports: Record<'log' | 'group' | 'output' | 'logger', MessagePort>
}

/**
 * Runs the Kafka client in a thread of its own. No callback can delay a heartbeat there, and fetching and
 * checksums take no time from the tasks. An error that escapes in that thread ends the process.
 */
export class KafkaThread {
  readonly log: Log
  readonly group: Group
  readonly output: OutputLog
  readonly #thread: Worker

  /** Nothing connects before the first call. */
  constructor(options: GroupOptions, logger: Logger, thread: Worker = startThread()) {
    const channels = {
      log: new MessageChannel(),
      group: new MessageChannel(),
      output: new MessageChannel(),
      logger: new MessageChannel(),
    }
    const ports = {
      log: channels.log.port2,
      group: channels.group.port2,
      output: channels.output.port2,
      logger: channels.logger.port2,
    }
    this.#thread = thread
    thread.postMessage({ options, ports } satisfies ThreadData, Object.values(ports))
    this.log = new LogProxy(channels.log.port1)
    this.group = new GroupProxy(channels.group.port1)
    this.output = new OutputProxy(channels.output.port1)
    connect(channels.logger.port1, logger)
  }

  /** Does not leave the group. Without `leave`, the worker's place is kept until its session times out. */
  async close(): Promise<void> {
    await this.#thread.terminate()
  }
}
