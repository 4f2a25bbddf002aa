import { randomBytes } from 'node:crypto'
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { Connection, describeGroupsV5, findCoordinatorV6, initProducerIdV5 } from '@platformatic/kafka'
import { Daemon } from './daemon.ts'
import { freePort } from './free-port.ts'
import { FAST_START, javaCommand, runJava } from './java.ts'

type Properties = Record<string, string | number | boolean>

export interface KafkaOptions {
  /** The default is 1. Each is a controller too, so a cluster needs a majority of them running. */
  brokers?: number
  /** Added to each broker's properties, over the defaults. */
  properties?: Properties
  /** Listeners beside PLAINTEXT, as name to security protocol: `{ SECURE: 'SASL_SSL' }`. */
  listeners?: Record<string, 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL'>
  /** For a single broker: the `host:port` that a listener gives out in place of its own, such as a proxy's. */
  advertised?: Record<string, string>
  /** More arguments for `kafka-storage format`, such as `--add-scram`. */
  formatArgs?: string[]
  /** Replaces the flags that favour a quick start. */
  jvmFlags?: string[]
  /** A folder whose topics are kept after `stop` and found by the next start. The default is a temporary one. */
  dir?: string
}

/** A Kafka cluster on loopback. */
export interface KafkaServer {
  /** `host:port` of each broker's PLAINTEXT listener. */
  brokers: string[]
  /** In order of node id, from 1. */
  nodes: KafkaBroker[]
  /** Holds each broker's files. */
  dir: string
  /** Ends every broker and deletes the temporary folder. */
  stop(): Promise<void>
}

/** Starts a real Kafka, and returns once its group and transaction coordinators answer. */
export async function startKafka(options: KafkaOptions = {}): Promise<KafkaServer> {
  const dir = options.dir ?? (await mkdtemp(join(tmpdir(), 'millrace-kafka-')))
  const nodes: KafkaBroker[] = []
  for (let id = 1; id <= (options.brokers ?? 1); id++) {
    const ports: Record<string, number> = {}
    for (const name of ['PLAINTEXT', 'CONTROLLER', ...Object.keys(options.listeners ?? {})]) {
      ports[name] = await freePort()
    }
    nodes.push(new KafkaBroker(id, ports, join(dir, `broker-${id}`), options))
  }

  const stop = async (): Promise<void> => {
    // A kept log is closed cleanly, or the next start would have to check all of it.
    await Promise.all(nodes.map((node) => (options.dir ? node.stop() : node.kill())))
    if (!options.dir) await rm(dir, { recursive: true, force: true })
  }
  try {
    const clusterId = options.dir
      ? 'millrace-kept-cluster0'
      : `A${randomBytes(16).toString('base64url').slice(1)}`
    await Promise.all(nodes.map((node) => node.format(clusterId, nodes)))
    await Promise.all(nodes.map((node) => node.start()))
  } catch (error) {
    await stop()
    throw error
  }
  return { brokers: nodes.map((node) => node.address()), nodes, dir, stop }
}

/** One process of the cluster. It keeps its ports and its data through restarts. */
export class KafkaBroker {
  readonly id: number
  readonly #ports: Record<string, number>
  readonly #dir: string
  readonly #propertiesFile: string
  readonly #options: KafkaOptions
  #daemon: Daemon | undefined

  constructor(id: number, ports: Record<string, number>, dir: string, options: KafkaOptions) {
    this.id = id
    this.#ports = ports
    this.#dir = dir
    this.#propertiesFile = join(dir, 'server.properties')
    this.#options = options
  }

  get pid(): number {
    return this.#daemon!.pid
  }

  /** `host:port` of a listener. */
  address(listener = 'PLAINTEXT'): string {
    return `127.0.0.1:${this.#ports[listener]}`
  }

  async format(clusterId: string, cluster: KafkaBroker[]): Promise<void> {
    const lines = Object.entries(this.#properties(cluster)).map(([name, value]) => `${name}=${value}\n`)
    await mkdir(this.#dir, { recursive: true })
    await writeFile(this.#propertiesFile, lines.join(''))
    const args = ['--ignore-formatted', '-t', clusterId, '-c', this.#propertiesFile]
    await runJava('kafka.tools.StorageTool', ['format', ...args, ...(this.#options.formatArgs ?? [])])
  }

  /** Starts the broker and waits until the coordinators can be reached through it. */
  async start(): Promise<void> {
    const jvmFlags = this.#options.jvmFlags ?? FAST_START
    const command = await javaCommand('kafka.Kafka', [this.#propertiesFile], { jvmFlags })
    this.#daemon = new Daemon(...command, {
      logFile: join(this.#dir, 'server.log'),
      scratchDir: this.#options.dir ? undefined : dirname(this.#dir),
    })
    await this.#daemon.until(() => askCoordinators(this.#ports.PLAINTEXT!))
  }

  /** A controlled shutdown, which hands over leadership first. */
  async stop(): Promise<void> {
    await this.#daemon?.stop()
  }

  /** `kill -9`. */
  async kill(): Promise<void> {
    await this.#daemon?.kill()
  }

  /** Stops the broker if it is running, and starts it again. */
  async restart(): Promise<void> {
    await this.stop()
    await this.start()
  }

  #properties(cluster: KafkaBroker[]): Properties {
    const replicas = Math.min(cluster.length, 3)
    const protocols = { PLAINTEXT: 'PLAINTEXT', CONTROLLER: 'PLAINTEXT', ...this.#options.listeners }
    const names = Object.keys(protocols)
    const urls = (listeners: string[], others?: Record<string, string>): string =>
      listeners.map((name) => `${name}://${others?.[name] ?? this.address(name)}`).join()
    return {
      'process.roles': 'broker,controller',
      'node.id': this.id,
      'controller.quorum.voters': cluster.map((node) => `${node.id}@${node.address('CONTROLLER')}`).join(),
      'controller.listener.names': 'CONTROLLER',
      listeners: urls(names),
      'advertised.listeners': urls(
        names.filter((name) => name !== 'CONTROLLER'),
        this.#options.advertised,
      ),
      'listener.security.protocol.map': Object.entries(protocols)
        .map((pair) => pair.join(':'))
        .join(),
      'log.dirs': join(this.#dir, 'data'),
      'default.replication.factor': replicas,
      'offsets.topic.replication.factor': replicas,
      'offsets.topic.num.partitions': 1,
      'transaction.state.log.replication.factor': replicas,
      'transaction.state.log.min.isr': 1,
      'transaction.state.log.num.partitions': 1,
      'group.initial.rebalance.delay.ms': 0,
      'group.min.session.timeout.ms': 1000,
      'auto.create.topics.enable': false,
      // Tests write records with old timestamps, which retention by time would delete under them.
      'log.retention.ms': -1,
      'log.cleaner.dedupe.buffer.size': 16 * 1024 * 1024,
      ...this.#options.properties,
    }
  }
}

/** Throws until both coordinators have loaded their partitions, which is well after the port opens. */
async function askCoordinators(port: number): Promise<void> {
  const id = 'millrace-readiness'
  const coordinatorPort = async (keyType: number): Promise<number> => {
    const found = await ask(port, (connection) => findCoordinatorV6.api.async(connection, keyType, [id]))
    return found.coordinators[0]!.port
  }
  const [groups, transactions] = await Promise.all([coordinatorPort(0), coordinatorPort(1)])
  await ask(groups, (connection) => describeGroupsV5.api.async(connection, [id], false))
  await ask(transactions, (connection) => initProducerIdV5.api.async(connection, id, 10_000, -1n, -1))
}

async function ask<T>(port: number, request: (connection: Connection) => Promise<T>): Promise<T> {
  const connection = new Connection('millrace-readiness')
  try {
    await connection.connect('127.0.0.1', port)
    return await request(connection)
  } finally {
    await connection.close()
  }
}
