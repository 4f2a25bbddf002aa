/** A secret, or a file that holds it and is read for each connection. */
export type Credential = string | { file: string }

/** Where files are dropped, and how to get in. */
export interface PlaceOptions {
  /** A local folder, or a URL: `ftp://user@host/folder`, `ftps://…` or `sftp://…`. */
  from: string
  /** For FTP, FTPS and SFTP. With a private key, it is that key's passphrase. */
  password?: Credential | undefined
  /** For SFTP, in OpenSSH's or PEM's format. */
  privateKey?: Credential | undefined
  /** For SFTP: the server's fingerprint, `SHA256:…`, or its public key. Several may be given while it changes. */
  hostKey?: string | string[] | undefined
  /** For FTPS: the PEM certificate of an authority that Node does not trust by itself. */
  ca?: Credential | undefined
}
