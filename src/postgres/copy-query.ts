import pg from 'pg'

/** What `pg` has for COPY and leaves out of its types. */
interface CopyConnection {
  sendCopyFromChunk(chunk: Buffer): void
  endCopyFrom(): void
}

/** A COPY FROM STDIN. A pipelined client takes only its own `Query`, which rules `pg-copy-streams` out. */
export class CopyQuery extends pg.Query {
  #chunks: Iterable<Buffer> = []

  static run(client: pg.Client, text: string, chunks: Iterable<Buffer>): Promise<void> {
    return new Promise((resolve, reject) => {
      const query = new CopyQuery(text, (error) => (error ? reject(error) : resolve()))
      query.#chunks = chunks
      client.query(query)
    })
  }

  /** `pg` calls this once the server waits for the data. */
  handleCopyInResponse(connection: CopyConnection): void {
    for (const chunk of this.#chunks) connection.sendCopyFromChunk(chunk)
    connection.endCopyFrom()
  }
}
