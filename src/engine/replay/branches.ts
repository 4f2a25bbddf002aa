import type { Step } from '../../dsl/step.ts'
import { chainIn, type Intercept } from '../../operators/chain.ts'
import type { Forward } from '../../operators/context.ts'
import type { Trace } from '../../operators/trace.ts'
import { type Stage, stepsFrom } from '../../plan/stages.ts'
import type { TaskContext } from '../task-context.ts'
import { encodeRerun } from './rerun.ts'
import { type Targets, targetsOf } from './targets.ts'

const IN_PART = encodeRerun({
  obstacle: 'it was late for only some of its windows, and has counted in the others',
})

interface Watched extends Targets {
  name: string
  /** How many records have arrived at its direct steps in that unit. */
  arrivals: number
  unit: number
  /** By `nth`. */
  reruns: Buffer[]
}

/** Notes what arrives at the steps that may refuse it, so that a replay can run that branch alone. */
export class Branches {
  readonly #context: TaskContext
  readonly #sinks: Set<Step>
  readonly #byName = new Map<string, Watched>()
  readonly #byStep = new Map<Step, Watched>()
  readonly #forwards = new Map<Step, Forward>()

  constructor(stage: Stage, context: TaskContext) {
    this.#context = context
    this.#sinks = new Set(stage.sinks)
    for (const [name, targets] of targetsOf(stage)) {
      const watched = { ...targets, name, arrivals: 0, unit: -1, reruns: [] }
      this.#byName.set(name, watched)
      for (const step of [...targets.direct, ...targets.others]) this.#byStep.set(step, watched)
    }
  }

  /** For the task's own chain. */
  readonly watch: Intercept = (step, build) => {
    const watched = this.#byStep.get(step)
    if (watched === undefined) return build()
    if (!this.#forwards.has(step)) {
      const watch = this.#sinks.has(step) ? this.#watchSink : this.#watchRefusals
      this.#forwards.set(step, watch.call(this, watched, watched.others.indexOf(step), build()))
    }
    return this.#forwards.get(step)!
  }

  /** The step behind state that a rerun names, if the topology still has it. */
  at(name: string, place: number): Forward | undefined {
    return this.#forwards.get(this.#byName.get(name)?.others[place] as Step)
  }

  /** Runs the stateless steps from a list to those of that name, and lets only one result through. */
  upTo(steps: Step[], name: string, nth: number): Forward | undefined {
    const watched = this.#byName.get(name)
    if (watched === undefined || watched.direct.length === 0) return undefined
    let arrivals = 0
    const gate =
      (step: Step): Forward =>
      (value, key, meta) => {
        if (arrivals++ !== nth) return
        Object.assign(watched, { arrivals: nth, unit: this.#context.unit })
        this.#forwards.get(step)!(value, key, meta)
      }
    return chainIn(this.#context, (step, build) => {
      if (watched.direct.includes(step)) return gate(step)
      const ahead = stepsFrom([step])
      return watched.direct.some((target) => ahead.has(target)) ? build() : () => {}
    })(steps)
  }

  /** A row is rejected long after its unit, so its way is noted beforehand, but only while rows are traced. */
  #watchSink(watched: Watched, place: number, forward: Forward): Forward {
    const context = this.#context
    return (value, key, meta) => {
      if (context.traced)
        context.rerun = rerunOf(watched, place, this.#count(watched, place), value, key, meta)
      forward(value, key, meta)
    }
  }

  #watchRefusals(watched: Watched, place: number, forward: Forward): Forward {
    const context = this.#context
    const { refusals } = context
    return (value, key, meta) => {
      const nth = this.#count(watched, place)
      const { effects } = context
      const earlier = refusals.length
      forward(value, key, meta)
      for (let i = earlier; i < refusals.length; i++) {
        refusals[i]!.rerun ??=
          context.effects > effects ? IN_PART : rerunOf(watched, place, nth, value, key, meta)
      }
    }
  }

  #count(watched: Watched, place: number): number {
    if (place >= 0) return 0
    if (watched.unit !== this.#context.unit) watched.arrivals = 0
    watched.unit = this.#context.unit
    return watched.arrivals++
  }
}

function rerunOf(
  watched: Watched,
  place: number,
  nth: number,
  value: unknown,
  key: unknown,
  meta: Trace,
): Buffer {
  const step = watched.name
  if (place >= 0) return encodeRerun({ step, place, key, value, time: meta.time })
  watched.reruns[nth] ??= encodeRerun({ step, nth })
  return watched.reruns[nth]
}
