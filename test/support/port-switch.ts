import { once } from 'node:events'
import { type AddressInfo, connect, createServer } from 'node:net'
import { pipeline } from 'node:stream'

/** A loopback port that stands for a DNS name: when it moves, open connections stay where they are. */
export interface PortSwitch {
  port: number
  moveTo(port: number): void
  /** Takes no more connections. */
  close(): void
}

export async function startPortSwitch(target: number): Promise<PortSwitch> {
  const server = createServer({ noDelay: true }, (client) => {
    pipeline(client, connect({ host: '127.0.0.1', port: target, noDelay: true }), client, () => {})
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
