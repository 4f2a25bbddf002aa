/** A server that asks for longer is asked again after this. */
const LONGEST_MS = 24 * 3_600_000

interface Thrown {
  retryAfter?: unknown
  headers?: Headers | Record<string, unknown>
  response?: Thrown
}

/**
 * How long a failure says to wait. It may be a `Response`, an error that has one or its headers, as those of
 * most HTTP clients do, or an error with a `retryAfter` in the header's own terms.
 */
export function retryAfterMs(error: unknown, now: number): number | undefined {
  const thrown = (error ?? {}) as Thrown
  const headers = thrown.headers ?? thrown.response?.headers
  const header =
    typeof headers?.get === 'function' ? headers.get('retry-after') : Object(headers)['retry-after']
  const text = String(thrown.retryAfter ?? header).trim()
  const ms = /^\d+(?:\.\d+)?$/.test(text)
    ? Number(text) * 1000
    : /[a-z]/i.test(text)
      ? Date.parse(text) - now
      : Number.NaN
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(Math.ceil(ms), 0), LONGEST_MS)
}
