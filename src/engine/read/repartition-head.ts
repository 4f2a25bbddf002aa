import { decodeUtf8 } from '../../formats/utf8.ts'
import type { StageInput } from '../../plan/stages.ts'
import { ValueCodec } from '../../state/value-codec.ts'
import type { InputHost } from '../input.ts'
import type { InputRecord, ReadRequest } from '../ports/log.ts'
import { RepartitionRecord } from '../repartition-record.ts'
import type { Upstream } from '../time/upstream.ts'
import { Head, type Skips } from './head.ts'

export class RepartitionHead extends Head {
  readonly #upstream: Upstream | undefined
  readonly #carriesValues: boolean
  readonly #read = new RepartitionRecord()
  readonly #keys = new ValueCodec()
  readonly #values = new ValueCodec()
  #hasNews = false

  /** There is no `upstream` if the stage has no use for marks. */
  constructor(
    of: StageInput,
    request: ReadRequest,
    skips: Skips,
    host: InputHost,
    upstream: Upstream | undefined,
  ) {
    super(of, request, skips, host)
    this.#upstream = upstream
    this.#carriesValues = of.repartition!.carries === 'records'
  }

  override get isLoading(): boolean {
    return this.of.loadsFirst && !this.#upstream!.sum.isLevel
  }

  override tellsTime(): boolean {
    if (!this.#hasNews) return false
    this.#hasNews = false
    const { writer, mark, isMark } = this.#read
    const isNews = this.#upstream?.hear(writer, mark) ?? false
    if (isMark) this.pass()
    return isNews || isMark
  }

  protected decode({ bytes, keyStart, keyEnd, valueStart, valueEnd }: InputRecord): void {
    const read = this.#read
    this.step = 'decode value'
    read.read(bytes, valueStart, valueEnd)
    this.time = read.time
    this.#hasNews = read.hasMark
    if (read.isMark) return
    this.seen = read.seen
    if (read.hasOwnKey) this.key = this.#keys.decode(read.key)
    else this.key = keyStart < 0 ? null : decodeUtf8(bytes, keyStart, keyEnd)
    this.value = this.#carriesValues ? this.#values.decode(read.value) : true
  }
}
