import { Presets, SingleBar } from 'cli-progress'

/** How far through a file a command is. It shows on a terminal only, and leaves no trace. */
export class ProgressBar {
  readonly #bar: SingleBar

  /** `size` is 0 where it is not known. */
  constructor(title: string, size: number) {
    const format = `${title} ${size > 0 ? '{bar} {percentage}%  {eta_formatted} left  ' : ''}{records} records`
    // Without `linewrap`, a terminal would not wrap lines after an interrupt.
    this.#bar = new SingleBar({ format, clearOnComplete: true, linewrap: true }, Presets.shades_classic)
    this.#bar.start(size, 0, { records: 0 })
  }

  update(bytes: number, records: number): void {
    this.#bar.update(bytes, { records: records.toLocaleString('en') })
  }

  stop(): void {
    this.#bar.stop()
  }
}
