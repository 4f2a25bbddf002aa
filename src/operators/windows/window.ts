import type { WindowStep } from '../../dsl/window-step.ts'
import type { Chain } from '../chain.ts'
import type { Context, Forward } from '../context.ts'
import { requireKey } from '../result.ts'
import { calendarGrid } from './calendar-grid.ts'
import { hoppingGrid } from './grid.ts'
import { gridWindows } from './grid-windows.ts'
import { Results } from './results.ts'
import { sessions } from './sessions.ts'
import { slidingWindows } from './sliding-windows.ts'

export function window(node: WindowStep, context: Context, chain: Chain): Forward {
  const results = new Results(node, context, chain)
  const add = adderOf(node, context, results)
  return (value, key, meta) => {
    if (value === null) return
    context.step = results.step
    requireKey(key, results.step)
    add(value, key, meta)
  }
}

function adderOf(node: WindowStep, context: Context, results: Results): Forward {
  const { windows } = node
  switch (windows.kind) {
    case 'hopping':
      return gridWindows(node, hoppingGrid(windows), context, results)
    case 'calendar':
      return gridWindows(node, calendarGrid(windows), context, results)
    case 'sliding':
      return slidingWindows(node, windows.sizeMs, context, results)
    case 'session':
      return sessions(node, windows.gapMs, context, results)
  }
}
