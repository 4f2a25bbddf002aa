import { copyFileSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'

function rewrite(file: string, change: (bytes: Buffer) => unknown) {
  const bytes = readFileSync(file)
  change(bytes)
  writeFileSync(file, bytes)
}

/** Each harms a segment at about this share of its length. `other` is another segment. */
export const DAMAGE = {
  'flipped byte': (file: string, share: number) =>
    rewrite(file, (bytes) => {
      bytes[Math.floor(share * bytes.length)] ^= 0x10
    }),
  'flipped header': (file: string, share: number) =>
    rewrite(file, (bytes) => {
      const frame = bytes.lastIndexOf('MRSP', Math.floor(share * bytes.length))
      bytes[frame + (Math.floor(share * 1e6) % 50)] ^= 0x01
    }),
  'unsynced page': (file: string, share: number) =>
    rewrite(file, (bytes) => {
      const start = Math.floor(share * (bytes.length - 100))
      bytes.fill(0, start, Math.min(start + 4096, bytes.length))
    }),
  'torn tail': (file: string, share: number) => {
    const length = Math.floor(share * statSync(file).size)
    const isBetweenFrames = readFileSync(file).indexOf('MRSP', length) === length
    truncateSync(file, isBetweenFrames ? length + 1 : length)
  },
  'missing segment': (file: string) => rmSync(file),
  'segment of another partition': (file: string, _: number, other: string) => copyFileSync(other, file),
}
