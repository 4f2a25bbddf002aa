import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Daemon } from './daemon.ts'
import { freePort } from './free-port.ts'
import { unprivilegedOwner } from './postgres-server.ts'
import { query } from './query.ts'
import { pgbouncerProgram } from './tools.ts'

export interface PgBouncer {
  /** The database's URL through the pooler, with its password. */
  url: string
  /** `kill -9`. */
  kill(): Promise<void>
  start(): Promise<void>
  stop(): Promise<void>
}

/** Starts a real PgBouncer in transaction mode. It hands each transaction the next of `connections`. */
export async function startPgBouncer(databaseUrl: string, connections: number): Promise<PgBouncer> {
  const [program, owner, port] = [pgbouncerProgram(), await unprivilegedOwner(), await freePort()]
  const dir = await mkdtemp(join(tmpdir(), 'millrace-pgbouncer-'))
  await chown(dir, owner.uid ?? -1, owner.gid ?? -1)
  const url = new URL(databaseUrl)
  const settings = `[databases]
* = host=${url.hostname} port=${url.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = ${connections}
server_round_robin = 1
server_login_retry = 1
server_reset_query_always = 1
`
  url.port = String(port)
  url.password = 'pooler-secret'
  await writeFile(join(dir, 'users.txt'), `"${url.username}" "${url.password}"\n`)
  await writeFile(join(dir, 'pgbouncer.ini'), settings)

  let daemon: Daemon
  const start = async (): Promise<void> => {
    const logFile = join(dir, 'pgbouncer.log')
    daemon = new Daemon(program, ['pgbouncer.ini'], { ...owner, cwd: dir, scratchDir: dir, logFile })
    await daemon.until(() => query(url.href, 'select'))
  }
  const stop = async (): Promise<void> => {
    await daemon.kill()
    await rm(dir, { recursive: true, force: true })
  }
  await start()
  return { url: url.href, start, kill: () => daemon.kill(), stop }
}
