import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { pipeline } from 'node:stream'
import { delayLine } from './delay-line.ts'

/** A loopback port that stands for a DNS name: when it moves, open connections stay where they are. */
export interface PortSwitch {
  port: number
  moveTo(port: number): void
  /** Takes no more connections. */
  close(): void
}

/** With `delayMs`, it holds all bytes for that long, each way. */
export async function startPortSwitch(target: number, delayMs = 0): Promise<PortSwitch> {
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: '127.0.0.1', port: target, noDelay: true })
    if (delayMs === 0) pipeline(client, upstream, client, () => {})
    else pipeline(client, delayLine(delayMs), upstream, delayLine(delayMs), client, () => {})
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    port: (server.address() as AddressInfo).port,
    moveTo: (port) => {
      target = port
    },
    close: () => void server.close(),
  }
}
