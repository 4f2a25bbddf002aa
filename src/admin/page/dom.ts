type Child = Node | string

export function byId(id: string): HTMLElement {
  return document.getElementById(id)!
}

/** Strings become text nodes. Nothing on this page is ever parsed as HTML. */
export function element(tag: string, attributes: Record<string, string>, ...children: Child[]): Element {
  return filled(document.createElement(tag), attributes, children)
}

export function shape(
  tag: string,
  attributes: Record<string, string | number>,
  ...children: Child[]
): Element {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children)
}

export function table(head: string[], rows: Child[][]): Element {
  const row = (tag: string, cells: Child[]): Element =>
    element('tr', {}, ...cells.map((cell) => element(tag, {}, cell)))
  return element('table', { class: 'table' }, row('th', head), ...rows.map((cells) => row('td', cells)))
}

export function remark(text: string): Element {
  return element('p', { class: 'quiet' }, text)
}

/** Leaves what has not changed, so that a selection in it lasts. */
export function show(id: string, ...children: Element[]): void {
  const parent = byId(id)
  const { children: shown } = parent
  if (shown.length !== children.length || children.some((child, index) => !child.isEqualNode(shown[index]!)))
    parent.replaceChildren(...children)
}

function filled(made: Element, attributes: Record<string, string | number>, children: Child[]): Element {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value))
  made.append(...children)
  return made
}
