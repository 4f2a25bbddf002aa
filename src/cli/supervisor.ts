import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from '../engine/ports/logger.ts'
import { backoffMs } from '../pressure/backoff.ts'
import { EXIT } from './exit.ts'
import { onStopSignal } from './stop-signal.ts'

/** A worker that has run this long did not fail at its start. */
const SETTLED_MS = 30_000

/** The variable that tells a child which of the machine's workers it is. */
export const WORKER_INDEX = 'MILLRACE_WORKER_INDEX'

/** Runs this command again as several workers, and restarts any that dies. Resolves to the exit code. */
export async function supervise(
  workers: number,
  untilCaughtUp: boolean,
  logger: Logger,
  started?: (index: number, child: ChildProcess) => void,
): Promise<number> {
  const children = new Set<ChildProcess>()
  let exitCode: number | undefined
  const stopAll = (code: number): void => {
    exitCode ||= code
    // A worker also sees this if the supervisor is killed, so none is left behind.
    for (const child of children) if (child.connected) child.disconnect()
  }
  onStopSignal(() => {
    stopAll(0)
    for (const signal of ['SIGTERM', 'SIGINT'] as const) process.once(signal, () => killAll(children, signal))
  })

  const keepRunning = async (index: number): Promise<void> => {
    const env = { ...process.env, [WORKER_INDEX]: String(index) }
    for (let starts = 1, failures = 0; exitCode === undefined; starts++) {
      const startedAt = performance.now()
      const child = fork(process.argv[1]!, [...process.argv.slice(2), '--workers=1'], { env })
      started?.(index, child)
      children.add(child)
      const [code, signal] = await once(child, 'exit')
      children.delete(child)
      // What stops the first start would stop them all. A later refusal must not take the others down.
      if (code === EXIT.refused && starts === 1) return stopAll(code)
      // A run that is meant to end must not repeat a halt or a crash for ever.
      if (untilCaughtUp && (code === EXIT.refused || code === EXIT.crashed)) return stopAll(code)
      if (exitCode !== undefined || (code === 0 && untilCaughtUp)) return
      failures = performance.now() - startedAt > SETTLED_MS ? 0 : failures + 1
      logger.warn({ worker: child.pid, code, signal }, 'a worker has ended, and is started again')
      await sleep(backoffMs(failures, Math.random()))
    }
  }
  await Promise.all(Array.from({ length: workers }, (_, index) => keepRunning(index)))
  return exitCode ?? 0
}

/** A second signal ends the supervisor at once. A worker that is stuck in a callback would outlive it. */
function killAll(children: Set<ChildProcess>, signal: NodeJS.Signals): void {
  for (const child of children) child.kill('SIGKILL')
  process.removeAllListeners(signal).kill(process.pid, signal)
}
