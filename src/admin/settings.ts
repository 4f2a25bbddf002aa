import { BlockList, isIP, isIPv6 } from 'node:net'
import { hostname } from 'node:os'
import type { Secret } from '../secret.ts'

export interface AdminSettings {
  port: number
  host: string
  token: Secret | undefined
  /** Where other workers reach this server. */
  address: string
}

const LOOPBACK = new BlockList()
LOOPBACK.addSubnet('127.0.0.0', 8)
LOOPBACK.addAddress('::1', 'ipv6')

/** For a name or an address, which may be in brackets. */
export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[(.*)\]$/, '$1')
  if (isIP(bare) === 0) return bare === 'localhost'
  return LOOPBACK.check(bare, isIPv6(bare) ? 'ipv6' : 'ipv4')
}

export function defaultAddress(host: string, port: number): string {
  const name = host === '0.0.0.0' || host === '::' ? hostname() : host
  return `http://${isIPv6(name) ? `[${name}]` : name}:${port}`
}
