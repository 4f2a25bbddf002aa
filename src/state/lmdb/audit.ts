import { fork } from 'node:child_process'
import { extname } from 'node:path'

const PROGRAM = new URL(`./audit-process${extname(import.meta.url)}`, import.meta.url)

/**
 * Starts to verify LMDB folders, and says for each whether it is sound. A damaged file kills its reader
 * with a signal that cannot be caught, so the reader is another process.
 */
export function audit(folders: string[], signal: AbortSignal): Promise<boolean>[] {
  const verdicts = folders.map(() => Promise.withResolvers<boolean>())
  let done = 0
  const start = (): void => {
    if (done >= folders.length) return
    const child = fork(PROGRAM, { stdio: ['ignore', 'ignore', 'ignore', 'ipc'], execArgv: [], signal })
    child.on('error', () => {})
    child.on('message', () => verdicts[done++]!.resolve(true))
    child.on('close', () => {
      if (signal.aborted) {
        for (const verdict of verdicts.slice(done)) verdict.reject(signal.reason)
        return
      }
      verdicts[done++]?.resolve(false)
      start()
    })
    child.send(folders.slice(done))
  }
  start()
  return verdicts.map((verdict) => verdict.promise)
}
