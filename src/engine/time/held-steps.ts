import type { Step } from '../../dsl/step.ts'
import type { Intercept } from '../../operators/chain.ts'
import { type Stage, stepsBehind } from '../../plan/stages.ts'

/** Knows, while a task's operators are built, whether the one at hand may get records from a backlog. */
export class HeldSteps {
  isInside = false
  readonly #steps: Set<Step>

  constructor(stage: Stage) {
    this.#steps = stepsBehind(stage, 'mapAsync', 'foreignKeyJoin')
  }

  around(intercept: Intercept): Intercept {
    return (step, build) => {
      const outer = this.isInside
      this.isInside = this.#steps.has(step.kind === 'port' ? step.next[0] : step)
      const forward = intercept(step, build)
      this.isInside = outer
      return forward
    }
  }
}
