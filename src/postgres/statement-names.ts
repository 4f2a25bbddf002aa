const MOST_NAMES = 64

/**
 * Names the statements that one connection keeps parsed and planned, which is much of the server's work for a small
 * commit. A pooler may give each transaction another backend, so behind one no statement gets a name.
 */
export class StatementNames {
  readonly #hasOwnBackend: () => Promise<boolean>
  /** By text. */
  readonly #names = new Map<string, string>()
  #state: 'unknown' | 'asking' | 'on' | 'off' = 'unknown'

  constructor(hasOwnBackend: () => Promise<boolean>) {
    this.#hasOwnBackend = hasOwnBackend
  }

  /** The first call starts to find out, and does not wait for the answer. */
  of(text: string): string | undefined {
    if (this.#state === 'unknown') void this.#ask()
    if (this.#state !== 'on') return undefined
    const names = this.#names
    if (!names.has(text) && names.size < MOST_NAMES) names.set(text, `millrace_${names.size}`)
    return names.get(text)
  }

  /** For when the server has lost one. */
  stop(): void {
    this.#state = 'off'
  }

  async #ask(): Promise<void> {
    this.#state = 'asking'
    this.#state = await this.#hasOwnBackend().then(
      (isOwn) => (isOwn ? 'on' : 'off'),
      () => 'unknown' as const,
    )
  }
}
