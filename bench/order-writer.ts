import { type ChildProcessByStdio, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import { javaCommand } from '../test/support/java.ts'

/** What the table must hold: its number of rows, and a digest of them that ignores their order. */
export interface Recount {
  rows: number
  digest: string
}

/** A marker that was sent at time `at`, on the clock of `now`. */
export interface Probe {
  partition: number
  position: number
  at: number
}

type Program = ChildProcessByStdio<Writable, Readable, null>

/** Drives `java/OrderWriter.java`. Each write returns the topic's end offsets, by partition. */
export class OrderWriter implements AsyncDisposable {
  readonly #program: Program
  readonly #exited: Promise<unknown>
  readonly #answers: AsyncIterator<string>

  static async start(brokers: string[], keys: number, partitions: number): Promise<OrderWriter> {
    const command = await javaCommand('OrderWriter', [brokers.join(), String(keys), String(partitions)], {
      sources: [join(import.meta.dirname, 'java/OrderWriter.java')],
      jvmFlags: ['-XX:+UseSerialGC', '-Xmn64m', '-Xmx2g'],
    })
    return new OrderWriter(spawn(...command, { stdio: ['pipe', 'pipe', 'inherit'] }))
  }

  private constructor(program: Program) {
    this.#program = program
    this.#exited = once(program, 'exit')
    this.#answers = createInterface(program.stdout)[Symbol.asyncIterator]()
  }

  /** One order for every key. */
  eachKey(): Promise<number[]> {
    return this.#ask('each-key')
  }

  /** Draws `count` orders with uniform keys. With `only`, those of other partitions are left out. */
  uniform(count: number, only?: number[]): Promise<number[]> {
    const bits = only?.reduce((mask, partition) => mask | (1n << BigInt(partition)), 0n) ?? -1n
    return this.#ask(`uniform ${Math.round(count)} ${bits}`)
  }

  /** One marker on every partition. */
  mark(): Promise<number[]> {
    return this.#ask('settle')
  }

  /** Writes at a steady rate for as long as `during` runs. */
  async paced(
    perSecond: number,
    during: () => Promise<unknown>,
  ): Promise<{ probes: Probe[]; ends: number[] }> {
    const pacing = this.#ask<Probe[]>(`pace ${perSecond}`)
    const [probes, ends] = await Promise.all([pacing, during().then(() => this.mark())])
    return { probes, ends }
  }

  recount(): Promise<Recount> {
    return this.#ask('recount')
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#program.kill()
    await this.#exited
  }

  async #ask<Answer>(command: string): Promise<Answer> {
    this.#program.stdin.write(`${command}\n`)
    const { done, value } = await this.#answers.next()
    if (done) throw new Error(`The order writer ended during "${command}"`)
    return JSON.parse(value)
  }
}
