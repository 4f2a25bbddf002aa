import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { AclOperations, AclPermissionTypes, ResourcePatternTypes, ResourceTypes } from '@platformatic/kafka'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { Unreachable } from '../../src/error.ts'
import { createCertificate } from '../support/certificate.ts'
import { eventually } from '../support/eventually.ts'
import { type KafkaServer, startKafka } from '../support/kafka-server.ts'
import { createTopic, withAdmin } from '../support/kafka-topic.ts'
import { produce } from '../support/produce.ts'
import { uniqueName } from '../support/unique-name.ts'
import { TestMember } from './group/member.ts'
import { outboxRig } from './publish/rig.ts'
import { numbered, openLog, Reading, valuesOf } from './reading.ts'

const dir = await mkdtemp(join(tmpdir(), 'millrace-security-'))
const file = (name: string) => join(dir, name)
const tls = { caFile: file('broker.crt') }
const PASSWORD = 'right-secret'
const MODULES = 'org.apache.kafka.common.security'
let kafka: KafkaServer

const at = (listener: string) => [kafka.nodes[0].address(listener)]
const stages = (topic: string) => [{ id: 0, topics: [topic], partitions: 1 }]

function token(lifetimeSeconds: number) {
  const now = Math.floor(Date.now() / 1000)
  const parts = [{ alg: 'none' }, { sub: 'worker', iat: now - 7200, exp: now + lifetimeSeconds }]
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`
}

beforeAll(async () => {
  for (const name of ['broker', 'client', 'stranger']) await createCertificate(dir, name)
  await writeFile(file('broker.pem'), [
    await readFile(file('broker.key')),
    await readFile(file('broker.crt')),
  ])
  const scram = `${MODULES}.scram.ScramLoginModule required;`
  kafka = await startKafka({
    listeners: { SECURE: 'SASL_SSL', MUTUAL: 'SSL' },
    formatArgs: ['256', '512'].flatMap((bits) => [
      '--add-scram',
      `SCRAM-SHA-${bits}=[name=worker,password=${PASSWORD}]`,
    ]),
    properties: {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': file('broker.pem'),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': file('client.crt'),
      'listener.name.mutual.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.secure.plain.sasl.jaas.config': `${MODULES}.plain.PlainLoginModule required user_worker="${PASSWORD}";`,
      'listener.name.secure.scram-sha-256.sasl.jaas.config': scram,
      'listener.name.secure.scram-sha-512.sasl.jaas.config': scram,
      'listener.name.secure.oauthbearer.sasl.jaas.config': `${MODULES}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
      'connections.max.reauth.ms': 2000,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS',
      'allow.everyone.if.no.acl.found': true,
    },
  })
})

afterAll(async () => {
  await kafka?.stop()
  await rm(dir, { recursive: true })
})

test.each(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'] as const)(
  '%s: a wrong secret is named, and a rotated one is taken up with no restart',
  async (mechanism) => {
    const secret = { file: file(mechanism) }
    const bearer = mechanism === 'OAUTHBEARER'
    const [right, wrong] = bearer ? [token(3600), token(-3600)] : [PASSWORD, 'wrong-secret']
    const sasl = bearer ? { mechanism, token: secret } : { mechanism, username: 'worker', password: secret }
    const refused = bearer ? /refused the token/ : /refused the password of the user "worker"/
    const name = await createTopic(kafka.brokers)
    const { log, lines } = openLog(at('SECURE'), { tls, sasl })

    await expect(log.describe(name)).rejects.toMatchObject({ code: 'SECRET_UNREADABLE' })
    await writeFile(secret.file, wrong)
    const error = await log.describe(name).catch((error) => error)
    expect(error).not.toBeInstanceOf(Unreachable)
    expect(error).toMatchObject({ code: 'KAFKA_AUTHENTICATION', message: expect.stringMatching(refused) })
    const settings = { brokers: at('SECURE'), clientId: 'test', tls, sasl }
    const member = new TestMember([], uniqueName(), stages(name), { settings })
    await eventually(() => expect(member.lines).toContainEqual(expect.stringMatching(refused)))

    await writeFile(secret.file, `${right}\n`)
    await member.holds(1)
    const reading = await new Reading(log, await log.describe(name)).reach(0)

    // The broker has live connections authenticate again every two seconds.
    await writeFile(secret.file, wrong)
    await eventually(() => expect(lines).toContainEqual(expect.stringMatching(refused)))
    await produce(kafka.brokers, name, numbered(0, 3))
    await writeFile(secret.file, right)
    expect((await reading.reach(3)).values).toEqual(['0', '1', '2'])
    await eventually(() => member.group.confirm('0-0'))
    expect(member.history).toHaveLength(1)
    for (const text of [right, wrong]) expect([...lines, ...member.lines].join()).not.toContain(text)
  },
)

test('steady reading goes on through re-authentication without a failure', async () => {
  const name = await createTopic(kafka.brokers)
  const sasl = { mechanism: 'SCRAM-SHA-256', username: 'worker', password: { value: PASSWORD } } as const
  const { log, lines } = openLog(at('SECURE'), { tls, sasl })
  const reading = new Reading(log, await log.describe(name))
  for (const until = Date.now() + 5000; Date.now() < until; ) {
    const { next } = reading
    await produce(kafka.brokers, name, numbered(next, next + 1))
    await reading.reach(next + 1)
  }
  expect(lines).toEqual([])
})

test('a client certificate is accepted, and large responses come whole through TLS', async () => {
  const name = await createTopic(kafka.brokers)
  const records = numbered(0, 300_000)
  await produce(kafka.brokers, name, records)
  const { log } = openLog(at('MUTUAL'), {
    tls: { ...tls, certFile: file('client.crt'), keyFile: file('client.key') },
  })
  expect((await new Reading(log, await log.describe(name)).reach(300_000)).values).toEqual(valuesOf(records))
})

test.each([
  ['an untrusted broker', 'MUTUAL', { tls: { caFile: file('stranger.crt') } }, 'KAFKA_TLS', /is not trusted/],
  ['no client certificate', 'MUTUAL', { tls }, 'KAFKA_TLS', /client certificate/],
  [
    'the key of another certificate',
    'MUTUAL',
    { tls: { ...tls, certFile: file('client.crt'), keyFile: file('stranger.key') } },
    'KAFKA_TLS',
    /key belongs/,
  ],
  ['no TLS', 'MUTUAL', {}, 'KAFKA_TLS', /requires TLS/],
  ['TLS to a plain port', 'PLAINTEXT', { tls }, 'KAFKA_UNREACHABLE', /TLS and SASL settings/],
  ['no SASL', 'SECURE', { tls }, 'KAFKA_UNREACHABLE', /TLS and SASL settings/],
  [
    'SASL to a plain port',
    'PLAINTEXT',
    { sasl: { mechanism: 'PLAIN', username: 'worker', password: { value: PASSWORD } } },
    'KAFKA_AUTHENTICATION',
    /does not offer SASL PLAIN/,
  ],
])('%s is named', async (_, listener, settings, code, message) => {
  const error = await openLog(at(listener), settings)
    .log.describe('any')
    .catch((error) => error)
  expect([error.code, error.message]).toEqual([code, expect.stringMatching(message)])
})

test('a missing ACL is named, and work starts once it is granted', async () => {
  const [name, groupId] = [await createTopic(kafka.brokers), uniqueName()]
  await produce(kafka.brokers, name, numbered(0, 2))
  const grant = (principal: string, operation) =>
    withAdmin(kafka.brokers, (admin) => {
      const rule = {
        principal,
        operation,
        host: '*',
        permissionType: AclPermissionTypes.ALLOW,
        resourcePatternType: ResourcePatternTypes.LITERAL,
      }
      const creations = [
        { ...rule, resourceType: ResourceTypes.TOPIC, resourceName: name },
        { ...rule, resourceType: ResourceTypes.GROUP, resourceName: groupId },
      ]
      return admin.createAcls({ creations })
    })
  const sasl = { mechanism: 'PLAIN', username: 'worker', password: { value: PASSWORD } } as const
  const { log, lines } = openLog(at('SECURE'), { tls, sasl })

  // This broker leaves a resource open to all until it has an ACL.
  await grant('User:another', AclOperations.READ)
  await eventually(() => expect(log.describe(name)).rejects.toMatchObject({ code: 'KAFKA_DENIED' }))
  await grant('User:worker', AclOperations.DESCRIBE)
  const reading = new Reading(log, await eventually(() => log.describe(name)))
  const member = new TestMember([], groupId, stages(name), {
    settings: { brokers: at('SECURE'), clientId: 'test', tls, sasl },
  })
  await eventually(() => {
    expect(lines).toEqual([expect.stringContaining(`error: Kafka denies access to the topic "${name}"`)])
    expect(member.lines).toEqual([
      expect.stringContaining(`error: Kafka denies access to the group "${groupId}"`),
    ])
  })
  await grant('User:worker', AclOperations.READ)
  await Promise.all([reading.reach(2), member.holds(1)])
  expect(lines.at(-1)).toBe(`info: The topic "${name}" is back.`)
})

test('the documented ACLs are enough for output, and one that is missing is named', async () => {
  const sasl = { mechanism: 'PLAIN', username: 'worker', password: { value: PASSWORD } }
  const rig = await outboxRig({}, kafka.brokers, { brokers: at('SECURE'), tls, sasl })
  const { CREATE, READ, WRITE, DELETE, DESCRIBE_CONFIGS } = AclOperations
  const grant = (user: string, resourceType, resourceName: string, ...operations) => {
    const rule = {
      principal: `User:${user}`,
      host: '*',
      permissionType: AclPermissionTypes.ALLOW,
      resourcePatternType: resourceName.endsWith('-')
        ? ResourcePatternTypes.PREFIXED
        : ResourcePatternTypes.LITERAL,
    }
    const creations = operations.map((operation) => ({ ...rule, resourceType, resourceName, operation }))
    return withAdmin(kafka.brokers, (admin) => admin.createAcls({ creations }))
  }
  const ids = `${rig.application}-outbox-`
  // An ACL on the cluster closes it to the worker.
  await grant('another', ResourceTypes.CLUSTER, 'kafka-cluster', AclOperations.DESCRIBE)
  await grant('worker', ResourceTypes.TOPIC, rig.topic, WRITE, DESCRIBE_CONFIGS)
  await grant(
    'worker',
    ResourceTypes.TOPIC,
    `${rig.application}-`,
    CREATE,
    READ,
    WRITE,
    DELETE,
    DESCRIBE_CONFIGS,
  )
  await grant('worker', ResourceTypes.GROUP, ids, READ)
  await grant('another', ResourceTypes.TRANSACTIONAL_ID, ids, WRITE)
  await eventually(() =>
    expect(rig.kafka.producer('0-0')).rejects.toThrow(/transactional id .* ACL with Write/),
  )

  const owner = await rig.claim()
  await owner.commit(['a'])
  await owner.failed('KAFKA_DENIED')
  await grant('worker', ResourceTypes.TRANSACTIONAL_ID, ids, WRITE)
  await owner.drained()
  expect(await rig.read()).toEqual(['a'])
  await rig.kafka.ensureInternal(`${rig.application}-keys`, 1)
  await eventually(() => rig.kafka.purge(`${rig.application}-keys`, new Map([[0, 0]])))
})
