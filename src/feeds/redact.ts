import { MillraceError, messageOf } from '../error.ts'
import { syntaxErrorCause } from '../formats/parse-json.ts'

const MAX_LENGTH = 500
const SECRET_NAME = /pass|secret|token|key|credential|auth/i
/** Shorter values of variables are more likely flags, and hiding them would garble the message. */
const SHORTEST_VARIABLE = 6
const HIDDEN = '***'

/** What went wrong, with its causes, and without what may be a credential. Clients quote URLs and headers freely. */
export function redacted(error: unknown, secrets: Iterable<string> = []): string {
  const variables = Object.entries(process.env).flatMap(([name, value = '']) =>
    SECRET_NAME.test(name) && value.length >= SHORTEST_VARIABLE ? [value] : [],
  )
  let text = described(error, 3)
  for (const secret of [...secrets, ...variables].sort((a, b) => b.length - a.length)) {
    text = text.replaceAll(secret, HIDDEN).replaceAll(encodeURIComponent(secret.toWellFormed()), HIDDEN)
  }
  return text
    .slice(0, 4 * MAX_LENGTH)
    .replace(/(:\/\/)\S*@/g, `$1${HIDDEN}@`)
    .replace(/\?[\w%.[\]-]+=\S*/g, `?${HIDDEN}`)
    .replace(/\b(Bearer|Basic) [\w+/=.~-]{8,}/g, `$1 ${HIDDEN}`)
    .slice(0, MAX_LENGTH)
    .toWellFormed()
}

/** A source's failure, fit for the log. */
export function failureOf(error: unknown, secrets?: Iterable<string>): { code: string; message: string } {
  return {
    code: error instanceof MillraceError ? error.code : 'FEED_FAILED',
    message: redacted(error, secrets),
  }
}

function described(error: unknown, depth: number): string {
  if (error instanceof SyntaxError) return syntaxErrorCause(error)
  if (error instanceof Error) {
    const cause = error instanceof AggregateError ? error.errors[0] : error.cause
    return cause === undefined || depth === 0
      ? messageOf(error)
      : `${messageOf(error)}: ${described(cause, depth - 1)}`
  }
  if (typeof error !== 'object' || error === null) return String(error)
  // Any other field of a response, or of a client's own kind of error, may hold the request.
  const { status, statusCode = status, message } = error as Record<string, unknown>
  if (typeof statusCode === 'number') return `HTTP status ${statusCode}`
  return typeof message === 'string' ? message : 'something that is no Error was thrown'
}
