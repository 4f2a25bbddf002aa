/** A file in a folder. */
export interface Entry {
  name: string
  size: number
  /** Epoch milliseconds by the server's clock. */
  modified: number
  /** Changes whenever the file does, as far as the place can tell. */
  stamp: string
  /** For how long it has surely not been written to, if the place knows. */
  quietMs?: number
}

/** One connection to a folder, for one call at a time. Names are those of `isPlainName`. */
export interface Folder {
  /** The regular files whose names are wanted. Links are not followed. */
  list(isWanted: (name: string) => boolean): Promise<Entry[]>
  /** Gives nothing if the file is gone. */
  stat(name: string): Promise<Entry | undefined>
  /** Throws if the transfer breaks. If it is left early, the connection is of no further use. */
  read(name: string): AsyncIterable<Buffer>
  remove(name: string): Promise<void>
  /** `to` is a path from this folder. Its own folder is made if it is missing. */
  move(name: string, to: { folder: string; name: string }): Promise<void>
  /** Also fails a call that is under way. */
  close(): void
}

/** A server's address and credentials, as they are now. */
export interface Login {
  host: string
  port: number | undefined
  user: string
  path: string
  password: string | undefined
  privateKey: string | undefined
  ca: string | undefined
  hostKeys: string[]
  /** A server that is silent for so long has failed. */
  timeoutMs: number
}

/** Whether a name from a listing stands for a file in that very folder, and can be said back to the server. */
export function isPlainName(name: string): boolean {
  return name !== '' && name !== '.' && name !== '..' && !/[/\\\p{Cc}\ufffd]/u.test(name)
}

export function remoteEntry(name: string, size: number, modified: number): Entry {
  return { name, size, modified, stamp: `${size} ${modified}` }
}
