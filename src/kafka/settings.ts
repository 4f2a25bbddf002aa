import type { Secret } from '../secret.ts'

/** How to reach Kafka. Plain data, so that it can be passed to another thread. */
export interface KafkaSettings {
  /** Bootstrap brokers, each `host:port`. */
  brokers: string[]
  clientId: string
  /** The files are PEM, and are read for each connection. */
  tls?: { caFile?: string; certFile?: string; keyFile?: string }
  sasl?:
    | { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512'; username: string; password: Secret }
    | { mechanism: 'OAUTHBEARER'; token: Secret }
}
