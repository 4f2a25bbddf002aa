import { readdirSync, readFileSync } from 'node:fs'
import { sum } from './statistics.ts'

/** Linux reports CPU time in hundredths of a second on every architecture. */
const MS_PER_TICK = 10

/** The CPU time and anonymous memory of a process and its descendants, read from /proc. */
export class Usage {
  /** The highest sum of RssAnon that `sample` saw. */
  peakBytes = 0
  readonly #root: number
  readonly #except: number | undefined
  /** Holds on to the last reading of a process that has ended. */
  readonly #cpuMs = new Map<number, number>()

  constructor(root: number, except?: number) {
    this.#root = root
    this.#except = except
  }

  /** Takes a reading and returns the CPU time so far, in milliseconds. */
  sample(): number {
    let bytes = 0
    const tree = [this.#root]
    for (const pid of tree) {
      try {
        const afterName = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)!.split(' ')
        this.#cpuMs.set(pid, (Number(afterName[11]) + Number(afterName[12])) * MS_PER_TICK)
        bytes += Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) * 1024
        tree.push(...childrenOf(pid).filter((child) => child !== this.#except))
      } catch (error) {
        const ended = ['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code ?? '')
        if (!ended) throw error
      }
    }
    this.peakBytes = Math.max(this.peakBytes, bytes)
    return sum(this.#cpuMs.values())
  }
}

function childrenOf(pid: number): number[] {
  return readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g)?.map(Number) ?? [],
  )
}
