import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto'
import { MillraceError } from '../error.ts'
import { freeIfWhole } from '../state/free.ts'

const CIPHER = 'aes-256-gcm'
const NONCE_BYTES = 12
const TAG_BYTES = 16

/** What encryption adds to a payload. */
export const SEAL_BYTES = NONCE_BYTES + TAG_BYTES

/** The key of an encrypted spool. */
export class SpoolKey {
  /** Tells a wrong key from damage, and says nothing of the key. */
  readonly id: string
  readonly #bytes: Buffer

  constructor(hex: string) {
    if (!/^[\da-f]{64}$/i.test(hex)) {
      const message = 'The spool key must be 64 hexadecimal digits. Make one with: openssl rand -hex 32'
      throw new MillraceError('SETTING_INVALID', message)
    }
    this.#bytes = Buffer.from(hex, 'hex')
    this.id = createHmac('sha256', this.#bytes).update('millrace spool key id').digest('hex').slice(0, 12)
  }

  /** Encrypts in place all but the last `SEAL_BYTES`, which take the nonce and the tag. */
  seal(payload: Buffer, description: Buffer): void {
    const nonce = randomBytes(NONCE_BYTES)
    const cipher = createCipheriv(CIPHER, this.#bytes, nonce).setAAD(description)
    const encrypted = cipher.update(payload.subarray(0, -SEAL_BYTES))
    cipher.final()
    payload.set(encrypted)
    payload.set(nonce, payload.length - SEAL_BYTES)
    payload.set(cipher.getAuthTag(), payload.length - TAG_BYTES)
    freeIfWhole(encrypted)
  }

  /** Throws unless the payload and its description are as they were sealed. */
  open(payload: Buffer, description: Buffer): Buffer {
    const decipher = createDecipheriv(CIPHER, this.#bytes, payload.subarray(-SEAL_BYTES, -TAG_BYTES))
    decipher.setAAD(description).setAuthTag(payload.subarray(-TAG_BYTES))
    const plain = decipher.update(payload.subarray(0, -SEAL_BYTES))
    decipher.final()
    return plain
  }
}

/** The error for a spool in `folder` that was encrypted with another key than `given`. */
export function wrongKey(folder: string, given: SpoolKey | undefined): MillraceError {
  const what = given ? 'with another key than the one given' : 'and no key is given'
  return new MillraceError(
    'SPOOL_WRONG_KEY',
    `The spool in ${folder} is encrypted ${what}. Nothing in it was changed. Set MILLRACE_SPOOL_KEY or ` +
      'MILLRACE_SPOOL_KEY_FILE to its key, or delete that folder if Kafka still has its records.',
  )
}
