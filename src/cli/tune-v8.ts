import { setFlagsFromString } from 'node:v8'

/** Settings that V8 still heeds once it is running. They change speed and memory, and no result. */
export function tuneV8(): void {
  // A record passes through many small functions. Inlining more of them takes a tenth off its time.
  setFlagsFromString('--max-inlined-bytecode-size=1200')
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=4000')
  setFlagsFromString('--max-inlined-bytecode-size-absolute=12000')
  // Almost nothing survives a scavenge, so waiting for helper threads costs more than their help saves.
  setFlagsFromString('--no-parallel-scavenge')
  // A young generation that grew to its limit would take 128 MB, and be no faster.
  setFlagsFromString('--semi-space-growth-factor=1')
  // The heap is so small that V8's own limit means several full collections a second. At 300, garbage adds 30 MB.
  setFlagsFromString('--heap-growing-percent=100')
}
