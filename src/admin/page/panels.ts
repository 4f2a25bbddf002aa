import type { LetterView, TaskView, View, WorkerView } from '../view.ts'
import { byId, element, remark, show, table } from './dom.ts'
import { amount, duration, megabytes, rate } from './units.ts'

export function showFigures({ now, oldestAgeMs, retentionLeftMs, letters }: View): void {
  const figures = {
    Arriving: rate(now.arrived),
    Committed: rate(now.committed),
    Lag: amount(now.lag),
    'Oldest uncommitted': now.lag === 0 ? '–' : duration(oldestAgeMs),
    'Retention left': retentionLeftMs === null ? '–' : duration(retentionLeftMs),
    'Dead letters': letters === null ? '–' : `${amount(letters.count)}${letters.hasMore ? '+' : ''}`,
  }
  const figure = ([name, value]: [string, string]): Element =>
    element('div', { class: 'figure' }, element('dt', {}, name), element('dd', {}, value))
  show('figures', ...Object.entries(figures).map(figure))
}

export function showWorkers({ workers }: View): void {
  show('workers', ...workers.map(worker))
}

function worker({ name, pid, state, cause, isStale, busy, spoolBytes, tasks }: WorkerView): Element {
  const shown = isStale ? 'unknown' : state
  const facts = [`pid ${pid}`, `${Math.round(100 * busy)}% busy`]
  if (spoolBytes > 0) facts.push(`spool ${megabytes(spoolBytes)}`)
  if (state !== 'healthy') facts.push(cause)
  const troubles = new Set(tasks.flatMap(({ trouble }) => trouble ?? []))
  return element(
    'div',
    { class: 'worker' },
    element(
      'div',
      { class: 'about' },
      element('strong', {}, name),
      element('span', { class: 'badge', 'data-state': shown }, shown),
      element('small', {}, isStale ? 'its report cannot be read' : facts.join(' · ')),
    ),
    element('ul', { class: 'tasks' }, ...tasks.map((each) => task(each, isStale))),
    ...[...troubles].slice(0, 3).map((trouble) => element('p', { class: 'trouble' }, trouble)),
  )
}

function task({ name, status, lag, restored }: TaskView, isStale: boolean): Element {
  const doing = status === 'restoring' ? `restoring ${Math.floor(100 * restored)}%` : status
  const facts = [status === 'running' ? '' : doing, lag > 0 ? `lag ${amount(lag)}` : ''].filter(Boolean)
  const note = isStale || facts.length === 0 ? [] : [element('small', {}, facts.join(' · '))]
  return element('li', { class: 'task', 'data-state': isStale ? 'unknown' : status }, name, ...note)
}

export function showHotKeys({ hotKeys }: View): void {
  const rows = hotKeys.map((hot) => [
    element('code', {}, hot.key),
    hot.topic,
    rate(Math.round(10 * hot.rate) / 10),
  ])
  show(
    'hot-keys',
    rows.length === 0 ? remark('No key stands out.') : table(['Key', 'Topic', 'Records'], rows),
  )
}

export function showCalls({ calls }: View): void {
  byId('calls-section').hidden = calls.length === 0
  const rows = calls.map(({ name, inFlight, waiting, oldestAgeMs, lanes }) => [
    name,
    amount(inFlight),
    amount(waiting),
    duration(oldestAgeMs),
    element('code', {}, lanes.map(({ key, length }) => `${key} (${length})`).join(', ')),
  ])
  show('calls', table(['Step', 'In flight', 'Waiting', 'Oldest', 'Longest lanes'], rows))
}

export function showLetters({ letters }: View): void {
  if (letters === null) show('letters', remark('They have not been read yet.'))
  else if (letters.count === 0) show('letters', remark('There are none.'))
  else show('letters', table(['Id', 'Position', 'Reason', 'Key and value'], letters.latest.map(letter)))
}

function letter({ id, at, position, step, code, reason, key, value }: LetterView): (Element | string)[] {
  const lines = (first: Element, second: Element): Element =>
    element('div', {}, first, element('br', {}), second)
  return [
    String(id),
    lines(element('span', {}, position), element('small', {}, new Date(at).toLocaleString('sv'))),
    lines(element('span', { class: 'reason' }, reason), element('small', {}, `${step} · ${code}`)),
    lines(element('code', { class: 'quiet' }, key ?? 'no key'), element('code', {}, value ?? 'no value')),
  ]
}
