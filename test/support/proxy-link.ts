import type { Socket } from 'node:net'

/** A COMMIT that the server has not seen yet. Its transaction is open and holds its locks. */
export interface HeldCommit {
  /** Sends it on. */
  release(): void
  /** Cuts its link, so that the server rolls the transaction back. */
  cut(): void
}

const BEGIN = /^\s*(begin|start transaction)\b/i
const COMMIT = /(^|;)\s*commit\s*;?\s*$/i
const COMMIT_DONE = Buffer.from('C\0\0\0\x0bCOMMIT\0', 'latin1')

/** One client's connection through the Postgres proxy, and its twin to the server. */
export class ProxyLink {
  readonly #client: Socket
  readonly #server: Socket
  readonly #prepared = new Map<string, string>()
  #statements: string[] = []
  #held: Buffer[] | undefined
  #onCommitted: (() => void) | undefined

  /** `onCommit` gets a transaction's statements just before its COMMIT would go to the server. */
  constructor(client: Socket, server: Socket, onCommit: (statements: string[]) => void) {
    this.#client = client
    this.#server = server
    onMessages(client, 0, (message) => {
      const sql = this.#statementIn(message)
      if (sql !== undefined) {
        if (BEGIN.test(sql)) this.#statements = []
        this.#statements.push(sql)
        if (COMMIT.test(sql)) onCommit(this.#statements.splice(0))
      }
      if (this.#held) this.#held.push(message)
      else server.write(message)
    })
    onMessages(server, 1, (message) => {
      if (this.#onCommitted && message.equals(COMMIT_DONE)) {
        this.cut()
        this.#onCommitted()
      } else client.write(message)
    })
    client.on('error', () => this.cut()).on('close', () => server.end())
    server.on('error', () => this.cut()).on('close', () => client.end())
  }

  cut(): void {
    this.#client.destroy()
    this.#server.destroy()
  }

  /** Keeps back the client's messages, from the current one on. */
  hold(): HeldCommit {
    const held: Buffer[] = []
    this.#held = held
    const release = (): void => {
      this.#held = undefined
      this.#server.write(Buffer.concat(held.splice(0)))
    }
    return { release, cut: () => this.cut() }
  }

  /** Cuts the link when the server confirms a commit, in place of passing that on. */
  dropReply(): Promise<void> {
    return new Promise((resolve) => {
      this.#onCommitted = resolve
    })
  }

  /** The SQL that a message runs: a Query's own, or that of the earlier Parse that a Bind names. */
  #statementIn(message: Buffer): string | undefined {
    const type = message.toString('latin1', 0, 1)
    if (type === 'Q') return stringsIn(message, 1)[0]
    if (type === 'B') return this.#prepared.get(stringsIn(message, 2)[1]!)
    if (type === 'P') this.#prepared.set(...(stringsIn(message, 2) as [string, string]))
    return undefined
  }
}

/** The first `count` zero-terminated strings of a message's body. */
function stringsIn(message: Buffer, count: number): string[] {
  let end = 4
  return Array.from({ length: count }, () => {
    const start = end + 1
    end = message.indexOf(0, start)
    return message.toString('utf8', start, end)
  })
}

/** Splits a stream into messages. Each has a type byte before its length, except a client's first. */
function onMessages(socket: Socket, firstLengthAt: 0 | 1, handle: (message: Buffer) => void): void {
  let lengthAt: number = firstLengthAt
  let header: Buffer | null = null
  socket.on('readable', () => {
    for (;;) {
      header ??= socket.read(lengthAt + 4) as Buffer | null
      if (!header || header.length < lengthAt + 4) return
      const size = header.readInt32BE(lengthAt) - 4
      const body: Buffer | null = size === 0 ? Buffer.alloc(0) : socket.read(size)
      if (!body || body.length < size) return
      handle(Buffer.concat([header, body]))
      header = null
      lengthAt = 1
    }
  })
}
