import { messageOf, Trouble } from '../../error.ts'
import { readSecret } from '../../secret.ts'

/** How a schema registry is reached. Each setting that is left out comes from the environment. */
export interface RegistryOptions {
  /** One URL, or several with commas between them, which are tried in turn. `SCHEMA_REGISTRY_URL`. */
  url?: string
  /** For basic authentication. `SCHEMA_REGISTRY_USERNAME`. */
  username?: string
  /** `SCHEMA_REGISTRY_PASSWORD`, or the file that `SCHEMA_REGISTRY_PASSWORD_FILE` names. */
  password?: string
  /** A bearer token. `SCHEMA_REGISTRY_TOKEN`, or the file that `SCHEMA_REGISTRY_TOKEN_FILE` names. */
  token?: string
  /** How long one request may take: 10,000 unless given. */
  timeoutMs?: number
}

/** An answer that the registry meant: a success, or a refusal of this one request. */
export interface Answer {
  status: number
  body: Record<string, unknown>
}

const MAX_RESPONSE_BYTES = 4 * 1024 * 1024
const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json'
const REFUSALS = [404, 409, 422]

/** Asks each URL in turn. Throws `Trouble` unless one gives an answer. */
export async function ask(options: RegistryOptions, path: string, body?: object): Promise<Answer> {
  const failures: string[] = []
  for (const url of urlsOf(options)) {
    try {
      return await askOne(url, options, path, body)
    } catch (error) {
      // fetch keeps the reason in the cause.
      const reason = error instanceof TypeError && error.cause ? error.cause : error
      failures.push(`${url.origin}: ${messageOf(reason)}`)
    }
  }
  throw new Trouble('REGISTRY_UNAVAILABLE', `The schema registry cannot be used (${failures.join('; ')}).`)
}

async function askOne(base: URL, options: RegistryOptions, path: string, body?: object): Promise<Answer> {
  const response = await fetch(`${base.origin}${base.pathname.replace(/\/$/, '')}${path}`, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    headers: { accept: MEDIA_TYPE, 'content-type': MEDIA_TYPE, ...(await authorization(base, options)) },
    redirect: 'error',
    signal: AbortSignal.timeout(options.timeoutMs ?? 10_000),
  })
  const { status } = response
  const parsed = await readObject(response)
  if (status === 401 || status === 403)
    throw new Error(`HTTP ${status}; check the credentials and their rights`)
  if (!response.ok && !REFUSALS.includes(status)) throw new Error(`HTTP ${status}`)
  // A proxy's page, or a wrong path, must not pass for a registry that lacks a schema.
  if (!parsed || (status === 404 && !(Number(parsed.error_code) > 40400))) {
    throw new Error(`HTTP ${status} with no registry's answer; check the URL`)
  }
  return { status, body: parsed }
}

async function readObject(response: Response): Promise<Record<string, unknown> | undefined> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of response.body ?? []) {
    size += chunk.length
    if (size > MAX_RESPONSE_BYTES) throw new Error(`its answer is over ${MAX_RESPONSE_BYTES} bytes`)
    chunks.push(chunk)
  }
  try {
    return Object(JSON.parse(Buffer.concat(chunks).toString()))
  } catch {
    return undefined
  }
}

function urlsOf({ url = process.env.SCHEMA_REGISTRY_URL }: RegistryOptions): URL[] {
  const urls = (url ?? '').split(',').map((each) => URL.parse(each.trim()))
  if (urls.every((each) => each?.protocol === 'http:' || each?.protocol === 'https:')) return urls as URL[]
  throw new Trouble(
    'REGISTRY_URL',
    'The schema registry has no http or https URL. Set SCHEMA_REGISTRY_URL, or the registry option of the format.',
  )
}

async function authorization(url: URL, options: RegistryOptions): Promise<{ authorization?: string }> {
  const token = options.token ?? (options.username ? undefined : await fromEnvironment('TOKEN'))
  if (token) {
    // fetch would quote it in its error.
    if (!/^[!-~]+$/.test(token)) throw new Error('the token has a space or a character that is not ASCII')
    return { authorization: `Bearer ${token}` }
  }
  const username =
    options.username ?? (decodeURIComponent(url.username) || process.env.SCHEMA_REGISTRY_USERNAME)
  if (!username) return {}
  const password =
    options.password ?? (decodeURIComponent(url.password) || (await fromEnvironment('PASSWORD')))
  return { authorization: `Basic ${Buffer.from(`${username}:${password ?? ''}`).toString('base64')}` }
}

async function fromEnvironment(name: string): Promise<string | undefined> {
  const file = process.env[`SCHEMA_REGISTRY_${name}_FILE`]
  return file ? readSecret({ file }) : process.env[`SCHEMA_REGISTRY_${name}`]
}
