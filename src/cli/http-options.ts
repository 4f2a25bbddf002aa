import { InvalidArgumentError } from 'commander'
import { anyText, count, type Parse } from './option-values.ts'
import type { OptionSpec, Values } from './options.ts'

const httpUrl: Parse<string> = (text) => {
  const url = URL.parse(text)
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin
  throw new InvalidArgumentError('It must be of the form http://host:port.')
}

// Kubernetes sets MILLRACE_PORT in every pod beside a service that is named millrace.
export const HTTP_OPTIONS = {
  port: {
    variable: 'MILLRACE_HTTP_PORT',
    value: 'port',
    parse: count(65_535),
    about: 'Serves probes, metrics, state queries and the dashboard, for all of --workers',
  },
  host: {
    variable: 'MILLRACE_HTTP_HOST',
    value: 'address',
    parse: anyText,
    default: '127.0.0.1',
    about: 'Where that port is bound. Beyond loopback, all but probes and metrics need a token',
  },
  token: {
    variable: 'MILLRACE_HTTP_TOKEN',
    value: 'token',
    parse: anyText,
    secret: true,
    about: 'Guards state queries and the dashboard. The same for all workers',
  },
  tokenFile: {
    variable: 'MILLRACE_HTTP_TOKEN_FILE',
    value: 'file',
    parse: anyText,
    about: 'Holds that token, and is read for each request',
  },
  advertise: {
    variable: 'MILLRACE_HTTP_ADVERTISE',
    value: 'url',
    parse: httpUrl,
    about: "Where other workers reach that port, if not at --host or the machine's name",
  },
} satisfies Record<string, OptionSpec>

export type HttpOptions = Values<typeof HTTP_OPTIONS>
