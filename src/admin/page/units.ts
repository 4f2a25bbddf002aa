const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 })

const TIMES: [ms: number, unit: string][] = [
  [86_400_000, 'd'],
  [3_600_000, 'h'],
  [60_000, 'min'],
  [1000, 's'],
]

export function amount(value: number): string {
  return COMPACT.format(value)
}

export function rate(value: number): string {
  return `${amount(value)}/s`
}

export function duration(ms: number): string {
  const [size, unit] = TIMES.find(([size]) => ms >= size) ?? [1, 'ms']
  return `${Number((ms / size).toFixed(ms < 10 * size ? 1 : 0))} ${unit}`
}

export function megabytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toLocaleString('en', { maximumFractionDigits: 1 })} MB`
}
