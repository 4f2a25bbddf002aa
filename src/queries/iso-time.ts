/** A date, or an ISO time with its offset. Anything else, which would depend on the machine's zone, is `NaN`. */
export function parseIsoTime(text: string): number {
  return /^[\d-]{10}(T.*(Z|[+-]\d\d:\d\d))?$/.test(text) ? Date.parse(text) : Number.NaN
}
