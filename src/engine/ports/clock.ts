/** The engine's only source of time and chance, so that a simulation can replay a run from a seed. */
export interface Clock {
  /** Milliseconds since the epoch, with fractions. Never goes back. */
  now(): number
  /** Calls `action` after `ms`, unless the returned function is called first. */
  after(ms: number, action: () => void): () => void
  /** Resolves once waiting I/O has had its turn. */
  yield(): Promise<void>
  /** Uniform in [0, 1). */
  random(): number
  /** For work that repeats whether or not anything happens. A fake clock may run it late. */
  readonly routine?: Clock
}
