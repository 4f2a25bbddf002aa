import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readFileSync } from 'node:fs'
import type { Writable } from 'node:stream'
import { eventually } from './eventually.ts'
import { processTree } from './process-tree.ts'

// Descriptor 3 is a pipe from this process. If it closes with nothing written, this process has died,
// perhaps by SIGKILL, and the watcher cleans up. `exec` gives the program the shell's pid, `$$`.
const TETHER = `
  scratch=$1; shift
  ( (read -r _ <&3 || { kill -KILL $$; [ -z "$scratch" ] || rm -rf "$scratch"; kill -KILL 0; }) & )
  exec "$@" 3<&-`

export interface DaemonOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  /** Standard output and standard error are appended to this file. */
  logFile: string
  /** A temporary folder to delete if this process dies while the program runs. */
  scratchDir?: string
}

/** A program in the background that never outlives this process. */
export class Daemon {
  /** Settles with the exit code, or the signal that ended the program. */
  readonly exited: Promise<number | NodeJS.Signals>
  readonly #child: ChildProcess
  readonly #logFile: string
  readonly #gone = new AbortController()

  constructor(command: string, args: string[], { logFile, scratchDir = '', ...options }: DaemonOptions) {
    const log = openSync(logFile, 'a')
    this.#logFile = logFile
    this.#child = spawn('/bin/sh', ['-c', TETHER, 'sh', scratchDir, command, ...args], {
      ...options,
      detached: true,
      stdio: ['ignore', log, log, 'pipe'],
    })
    closeSync(log)
    this.exited = once(this.#child, 'exit').then(([code, signal]) => {
      // The watcher is gone already if the whole group was killed.
      ;(this.#child.stdio[3] as Writable).on('error', () => {}).end('\n')
      this.#gone.abort(new Error(`${command} ended with ${code ?? signal}:\n${this.log().slice(-4000)}`))
      return code ?? signal
    })
  }

  get pid(): number {
    return this.#child.pid!
  }

  get running(): boolean {
    return !this.#gone.signal.aborted
  }

  log(): string {
    return readFileSync(this.#logFile, 'utf8')
  }

  /** Like `eventually`, but fails at once, with the end of the log, if the program exits. */
  until<T>(condition: () => T | Promise<T>, timeoutMs = 120_000): Promise<Exclude<T, false | null>> {
    return eventually(condition, { timeoutMs, signal: this.#gone.signal })
  }

  /** Sends a signal and waits for the exit. */
  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | NodeJS.Signals> {
    this.#child.kill(signal)
    return this.exited
  }

  /** `kill -9` of the program and all its descendants. */
  async kill(): Promise<void> {
    if (!this.running) return
    // Frozen first, so that it starts no child after the list is made.
    this.#child.kill('SIGSTOP')
    for (const pid of processTree(this.pid).reverse()) {
      try {
        process.kill(pid, 'SIGKILL')
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error
      }
    }
    await this.exited
  }
}
