import type { View } from '../view.ts'
import { byId } from './dom.ts'
import { showGraph } from './graph.ts'
import { showStores } from './lookup.ts'
import { showCalls, showFigures, showHotKeys, showLetters, showWorkers } from './panels.ts'
import { showPlots } from './plots.ts'

const REFRESH_MS = 2000
const PATIENCE_MS = 15_000

function showState(state: string, sentence: string, notice: string): void {
  byId('state').textContent = byId('state').dataset.state = state
  byId('sentence').textContent = sentence
  byId('notice').textContent = notice
  byId('notice').hidden = notice === ''
}

function showView(view: View): void {
  const notice = "Postgres has not answered, so only this machine's workers are current."
  document.title = `${view.application}: ${view.state}`
  byId('application').textContent = view.application
  showState(view.state, view.sentence, view.isCurrent ? '' : notice)
  for (const panel of [showFigures, showGraph, showWorkers, showHotKeys, showCalls, showLetters]) panel(view)
  showPlots(view.history)
  showStores(view.stores)
}

async function readView(): Promise<View | undefined> {
  // `fetch` refuses a relative URL on a page whose own has a password in it.
  const url = new URL('api/view', location.origin + location.pathname)
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS) })
  return response.ok ? response.json() : undefined
}

for (;;) {
  if (!document.hidden) {
    const view = await readView().catch(() => undefined)
    if (view) showView(view)
    else showState('unknown', '', 'This worker does not answer. The page shows what it last said.')
  }
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS))
}
