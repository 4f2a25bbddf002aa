// The entry point of the membership thread.
import { parentPort, workerData } from 'node:worker_threads'
import type { Logger } from '../../engine/ports/logger.ts'
import { messageOf } from '../../error.ts'
import { Membership } from './membership.ts'
import type { FromThread, Question, ToThread } from './messages.ts'
import type { GroupOptions } from './options.ts'

/** A coordinator that hangs gets a "no" after this long. It is timed here, where no callback delays timers. */
const ANSWER_WITHIN_MS = 3000

function post(message: FromThread): void {
  parentPort!.postMessage(message)
}

function logAt(level: keyof Logger): Logger['info'] {
  return (fields, message) => post({ kind: 'log', level, fields, message })
}

const logger: Logger = {
  debug: logAt('debug'),
  info: logAt('info'),
  warn: logAt('warn'),
  error: logAt('error'),
}
const membership = new Membership(workerData as GroupOptions, logger, (tasks) =>
  post({ kind: 'assigned', tasks }),
)

function ask(question: Question): Promise<boolean> {
  if (question.kind === 'confirm') return membership.confirm(question.task)
  if (question.kind === 'mirror') return membership.mirror(question.offsets)
  return membership[question.kind]()
}

async function answer(id: number, question: Question): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<boolean>()
  const timer = setTimeout(resolve, ANSWER_WITHIN_MS, false)
  ask(question).then(resolve, (error: unknown) => {
    logger.debug({ request: question.kind }, messageOf(error))
    resolve(false)
  })
  post({ kind: 'answer', id, yes: await promise })
  clearTimeout(timer)
}

parentPort!.on('message', (message: ToThread) => {
  if (message.kind === 'ask') void answer(message.id, message.question)
  else if (message.kind === 'alive') membership.alive()
  else membership[message.kind](message.offer)
})
