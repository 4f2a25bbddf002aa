// What runs in the Kafka thread.
import { once } from 'node:events'
import { parentPort } from 'node:worker_threads'
import type { Logger } from '../../engine/ports/logger.ts'
import { KafkaLog } from '../log.ts'
import { connect } from './channel.ts'
import { GroupHost } from './group-host.ts'
import type { ThreadData } from './kafka-thread.ts'
import { LogHost } from './log-host.ts'
import { OutputHost } from './output-host.ts'

const [{ options, ports }] = (await once(parentPort!, 'message')) as [ThreadData]
const logger: Logger = connect<Logger>(ports.logger, {})

new LogHost(ports.log, new KafkaLog(options.settings, logger))
new GroupHost(ports.group, options, logger)
new OutputHost(ports.output, options.settings, options.groupId)
