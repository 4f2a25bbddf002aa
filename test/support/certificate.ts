import { join } from 'node:path'
import { run } from './run.ts'

export interface Certificate {
  certFile: string
  keyFile: string
}

/** Writes a self-signed certificate, which is its own authority, as `<name>.crt` and `<name>.key`. */
export async function createCertificate(
  dir: string,
  name: string,
  host = 'IP:127.0.0.1',
): Promise<Certificate> {
  const [certFile, keyFile] = [join(dir, `${name}.crt`), join(dir, `${name}.key`)]
  const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=${host}`]
  const output = ['-keyout', keyFile, '-out', certFile]
  await run('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', ...subject, ...output])
  return { certFile, keyFile }
}
