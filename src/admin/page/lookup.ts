import { byId, element, remark, show } from './dom.ts'

interface Answer {
  entries: { window?: unknown; value: unknown }[]
  hasMore: boolean
  owner: string | null
  from: string
  /** In place of the rest. */
  message?: string
}

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown }
let lastAsked = 0

export function showStores(stores: string[]): void {
  if (stores.length > 0) show('store', ...stores.map((name) => element('option', {}, name)))
}

/** A number with more digits than a double holds is shown as it was sent. */
function exactly(_: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === 'number' && context && rawJSON ? rawJSON(context.source) : value
}

async function lookUp(form: HTMLFormElement): Promise<Element[]> {
  const query = new URLSearchParams(Array.from(new FormData(form), ([name, value]) => [name, String(value)]))
  const response = await fetch(new URL(`api/state?${query}`, location.origin + location.pathname))
  const { entries, hasMore, owner, from, message }: Answer = JSON.parse(await response.text(), exactly)
  if (message !== undefined) return [element('p', { class: 'trouble' }, message)]
  const origin =
    from === 'postgres' ? `Read from Postgres.${owner ? ` The owner is ${owner}.` : ''}` : `From ${owner}.`
  if (entries.length === 0) return [remark('The store has no such key.')]
  const values = entries.map(({ window, value }) =>
    JSON.stringify(window ? { window, value } : value, null, 2),
  )
  return [remark(hasMore ? `${origin} There are more.` : origin), element('pre', {}, values.join('\n'))]
}

byId('lookup').addEventListener('submit', async (event) => {
  event.preventDefault()
  const asked = ++lastAsked
  show('answer', remark('Looking…'))
  const answer = await lookUp(event.target as HTMLFormElement).catch(() => [
    remark('The worker has not answered.'),
  ])
  if (asked === lastAsked) show('answer', ...answer)
})
