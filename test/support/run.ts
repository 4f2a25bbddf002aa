import { type SpawnOptions, spawn } from 'node:child_process'
import { once } from 'node:events'
import { basename } from 'node:path'
import { text } from 'node:stream/consumers'

export interface RunOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  /** Written to standard input. */
  input?: string | Uint8Array
}

/** Runs a program to its end and returns its standard output. A failure carries all that it printed. */
export async function run(command: string, args: string[], options: RunOptions = {}): Promise<string> {
  const child = spawn(command, args, { ...options, stdio: 'pipe' })
  // A program that exits without reading its input is judged by its exit code.
  child.stdin.on('error', () => {}).end(options.input)
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ])
  if (code !== 0) throw new Error(`${basename(command)} ended with ${code ?? signal}:\n${stdout}${stderr}`)
  return stdout
}
