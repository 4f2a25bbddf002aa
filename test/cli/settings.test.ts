import { Command } from 'commander'
import { afterEach, expect, test, vi } from 'vitest'
import { addOptions } from '../../src/cli/add-options.ts'
import { ENGINE_OPTIONS, GROUP_OPTIONS, KAFKA_OPTIONS, POSTGRES_OPTIONS } from '../../src/cli/options.ts'
import { kafkaSettings, postgresSettings } from '../../src/cli/settings.ts'

const TABLES = [KAFKA_OPTIONS, POSTGRES_OPTIONS, GROUP_OPTIONS, ENGINE_OPTIONS]

afterEach(() => vi.unstubAllEnvs())

function parse(variables, ...args) {
  for (const { variable } of TABLES.flatMap(Object.values)) vi.stubEnv(variable, variables[variable])
  const command = new Command().exitOverride().configureOutput({ writeErr() {} })
  return addOptions(command, ...TABLES)
    .parse(args, { from: 'user' })
    .opts()
}

test('a flag wins over its variable, and an empty variable is unset', () => {
  const variables = { MILLRACE_WORKERS: '2', MILLRACE_QUEUE_MEMORY: '1.5 mb', MILLRACE_STATE_DIR: '' }
  expect(parse(variables, '--workers', '3', '--commit-age', '2s', '--brokers', 'a:1, [::1]:2')).toMatchObject(
    {
      workers: 3,
      queueMemory: 1.5 * 2 ** 20,
      stateDir: 'state',
      commitAge: 2000,
      brokers: ['a:1', '[::1]:2'],
    },
  )
})

const KAFKA = { KAFKA_BROKERS: 'a:1' }
const PLAIN = { ...KAFKA, KAFKA_SASL_MECHANISM: 'plain' }

test.each([
  ['KAFKA_BROKERS is not set', {}],
  ['It must be host:port', { KAFKA_BROKERS: 'PLAINTEXT://a:1' }],
  ['It must have a unit', { MILLRACE_COMMIT_AGE: '500' }],
  ['It must have a unit', { MILLRACE_BATCH_MEMORY: '5 apples' }],
  ['It must be a whole number', { MILLRACE_WORKERS: '0' }],
  ['It must be one of true, false', { KAFKA_TLS: 'yes' }],
  ['KAFKA_TLS is false, yet', { ...KAFKA, KAFKA_TLS: 'false', KAFKA_TLS_CA_FILE: 'ca.pem' }],
  ['go together', { ...KAFKA, KAFKA_TLS_CERT_FILE: 'cert.pem' }],
  ['KAFKA_SASL_MECHANISM is not set', { ...KAFKA, KAFKA_SASL_PASSWORD: 'hunter2' }],
  ['PLAIN needs one of KAFKA_SASL_PASSWORD and', PLAIN],
  ['PLAIN needs KAFKA_SASL_USERNAME', { ...PLAIN, KAFKA_SASL_PASSWORD: 'hunter2' }],
  ['DATABASE_URL is not set', KAFKA],
  ['DATABASE_URL is not of the form', { ...KAFKA, DATABASE_URL: 'host=db password=hunter2' }],
  ['Percent-encode', { ...KAFKA, DATABASE_URL: 'postgres://me:hunter2/x@db/shop' }],
])('refuses, and quotes no password: %s (%#)', (message, variables) => {
  const read = () => {
    const options = parse(variables)
    kafkaSettings(options, 'shop')
    postgresSettings(options)
  }
  expect(read).toThrow(message)
  expect(read).not.toThrow('hunter2')
})
