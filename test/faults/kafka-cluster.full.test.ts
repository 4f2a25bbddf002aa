import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { createCertificate } from '../support/certificate.ts'
import { eventually } from '../support/eventually.ts'
import { runJava } from '../support/java.ts'
import { committedOffsets } from '../support/kafka-admin.ts'
import { startKafka } from '../support/kafka-server.ts'
import { withAdmin } from '../support/kafka-topic.ts'
import { freshFolder } from '../support/millrace.ts'
import { freshJob } from './fresh-job.ts'
import { spread } from './owners.ts'

test('workers stay exact while each of three brokers goes down and leaders move', async () => {
  const properties = { 'broker.session.timeout.ms': 4000, 'broker.heartbeat.interval.ms': 500 }
  const kafka = await startKafka({ brokers: 3, properties })
  onTestFinished(() => kafka.stop())
  // They are told of one broker only, and that one is the first to go.
  const env = { KAFKA_BROKERS: kafka.brokers[0], MILLRACE_SESSION_TIMEOUT: '8s' }
  const job = (await freshJob({ brokers: kafka.brokers, partitions: 6, env })).keepBusy()
  const workers = [job.start(), job.start()]
  await spread(workers, [3, 3])
  const partitions = () =>
    withAdmin(kafka.brokers, async (admin) => {
      const { topics } = await admin.metadata({ topics: [job.topic], forceUpdate: true })
      return topics.get(job.topic).partitions
    })

  for (const node of kafka.nodes) {
    await eventually(async () => (await partitions()).some(({ leader }) => leader === node.id))
    await job.strike(() => (node.id === 2 ? node.stop() : node.kill()))
    // More than was waiting, so that the new leaders have served some of it.
    const beyond = job.traffic.ends.map((end) => end + 500)
    await eventually(async () => (await job.offsets()).every((offset, p) => offset > beyond[p]))
    await node.start()
    await eventually(async () => (await partitions()).every(({ isr }) => isr.length === 3))
    const election = ['--election-type', 'preferred', '--all-topic-partitions']
    await eventually(() =>
      runJava('org.apache.kafka.tools.LeaderElectionCommand', [
        '--bootstrap-server',
        node.address(),
        ...election,
      ]),
    )
  }
  await job.finish()
  await eventually(async () =>
    expect(Object.values(await committedOffsets(job.brokers, job.application, job.topic))).toEqual(
      job.traffic.ends,
    ),
  )
  expect(workers.flatMap((worker) => worker.lines(/"level":"error"/))).toEqual([])
})

test('over TLS and SASL, a wrong password is named and a rotated one needs no restart', async () => {
  const dir = freshFolder()
  const { certFile, keyFile } = await createCertificate(dir, 'broker')
  const [keystore, password] = [join(dir, 'broker.pem'), join(dir, 'password')]
  writeFileSync(keystore, readFileSync(keyFile, 'utf8') + readFileSync(certFile, 'utf8'))
  const kafka = await startKafka({
    listeners: { SECURE: 'SASL_SSL' },
    formatArgs: ['--add-scram', 'SCRAM-SHA-512=[name=worker,password=first-secret]'],
    properties: {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': keystore,
      'sasl.enabled.mechanisms': 'SCRAM-SHA-512',
      'listener.name.secure.scram-sha-512.sasl.jaas.config':
        'org.apache.kafka.common.security.scram.ScramLoginModule required;',
      'connections.max.reauth.ms': 2000,
    },
  })
  onTestFinished(() => kafka.stop())
  const env = {
    KAFKA_BROKERS: kafka.nodes[0].address('SECURE'),
    KAFKA_TLS_CA_FILE: certFile,
    KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512',
    KAFKA_SASL_USERNAME: 'worker',
  }
  const job = (await freshJob({ brokers: kafka.brokers, env })).keepBusy()

  const refused = await job.command(['run'], { KAFKA_SASL_PASSWORD: 'wrong-secret' })
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/refused the password of the user "worker"/),
  })

  writeFileSync(password, 'first-secret\n')
  const worker = job.start({ KAFKA_SASL_PASSWORD_FILE: password })
  const change = ['--alter', '--user', 'worker', '--add-config', 'SCRAM-SHA-512=[password=second-secret]']
  await job.strike(() =>
    runJava('org.apache.kafka.tools.ConfigCommand', ['--bootstrap-server', kafka.brokers[0], ...change]),
  )
  await worker.logged(/KAFKA_AUTHENTICATION/)
  writeFileSync(password, 'second-secret\n')
  await job.quiet()
  await job.traffic.send(100)
  await job.finish()
  expect(await worker.stop()).toBe(0)
  expect(refused.stderr + worker.log()).not.toContain('-secret')
})
