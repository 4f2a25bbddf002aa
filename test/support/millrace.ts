import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { Daemon } from './daemon.ts'

const ROOT = join(import.meta.dirname, '../..')
const BIN = join(ROOT, 'bin/millrace.js')

/** Reads `TOPIC` as `APPLICATION`, and writes the tables `folds` and `seen`. */
export const FOLD_TOPOLOGY = join(ROOT, 'test/support/topologies/fold.ts')

export type Variables = Record<string, string | undefined>

export interface CommandOptions {
  /** Added to this process's variables, less any that Millrace reads. */
  env?: Variables
  /** The default is the checkout. */
  cwd?: string
}

export interface Outcome {
  /** The exit code, or the signal that ended the command. */
  code: number | NodeJS.Signals
  stdout: string
  stderr: string
}

/** One line of a worker's log. */
export interface LogLine {
  level: string
  msg: string
  pid: number
  time: number
  [field: string]: unknown
}

const folders: string[] = []
const commands = new Set<ChildProcess>()
const workers = new Set<WorkerProcess>()

/** Runs the real command to its end. Its state folder is a new one unless `MILLRACE_STATE_DIR` is given. */
export async function millrace(args: string[], { env, cwd = ROOT }: CommandOptions = {}): Promise<Outcome> {
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env: environment({ MILLRACE_STATE_DIR: freshFolder(), ...env }),
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  commands.add(child)
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ])
  commands.delete(child)
  return { code: code ?? signal, stdout, stderr }
}

/** `millrace run <args>` in the background. `Daemon` gives it `pid`, `exited`, `stop`, `kill` and `until`. */
export class WorkerProcess extends Daemon {
  /** A new folder unless `MILLRACE_STATE_DIR` is given. */
  readonly stateDir: string

  constructor(args: string[], { env, cwd = ROOT }: CommandOptions = {}) {
    const stateDir = env?.MILLRACE_STATE_DIR ?? freshFolder()
    super(process.execPath, [BIN, 'run', ...args], {
      cwd,
      env: environment({ ...env, MILLRACE_STATE_DIR: stateDir }),
      logFile: join(freshFolder(), 'worker.log'),
    })
    this.stateDir = stateDir
    workers.add(this)
  }

  /** The log so far, or those of its lines whose JSON text matches. */
  lines(matching?: RegExp): LogLine[] {
    return parseLog(this.log(), matching)
  }

  /** Waits for the first line whose JSON text matches. */
  async logged(matching: RegExp, timeoutMs = 60_000): Promise<LogLine> {
    const line = await this.until(() => this.lines(matching)[0] ?? null, timeoutMs).catch(() => undefined)
    // The worker may have logged it just before it exited.
    const found = line ?? this.lines(matching)[0]
    if (!found) throw new Error(`The worker has not logged ${matching}:\n${this.log().slice(-4000)}`)
    return found
  }

  /** Sends a signal, such as SIGSTOP, and does not wait. */
  signal(signal: NodeJS.Signals): void {
    process.kill(this.pid, signal)
  }
}

/** The whole JSON lines of a log, or those whose text matches. */
export function parseLog(log: string, matching = /^/): LogLine[] {
  const lines = log.split('\n').slice(0, -1)
  return lines.filter((line) => line.startsWith('{') && matching.test(line)).map((line) => JSON.parse(line))
}

/** A new empty folder, which `endCommands` deletes. */
export function freshFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-cli-'))
  folders.push(folder)
  return folder
}

/** Kills whatever is still running and deletes the folders. Call it in `afterEach` or `afterAll`. */
export async function endCommands(): Promise<void> {
  for (const child of commands) child.kill('SIGKILL')
  await Promise.all(Array.from(workers, (worker) => worker.kill()))
  workers.clear()
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true })
}

function environment(added: Variables): Variables {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(MILLRACE_|KAFKA_|DATABASE_|PG)/.test(name),
  )
  return { ...Object.fromEntries(inherited), ...added }
}
