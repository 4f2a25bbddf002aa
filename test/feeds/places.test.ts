import { randomBytes } from 'node:crypto'
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { openFolder } from '../../src/feeds/places/open-folder.ts'
import { isPlainName } from '../../src/feeds/places/place.ts'
import { startFileServer } from '../support/file-server.ts'
import { endCommands, freshFolder } from '../support/millrace.ts'

afterAll(endCommands)

async function serve(kind, rate?) {
  if (kind === 'local') {
    const folder = freshFolder()
    return { folder, place: { from: folder } }
  }
  const server = await startFileServer(kind, rate)
  onTestFinished(() => server.daemon.kill())
  return server
}

async function open(place, timeoutMs = 30_000) {
  const folder = await openFolder(place, timeoutMs, new Set())
  onTestFinished(() => folder.close())
  return folder
}

test.each(['local', 'ftp', 'ftp-list', 'ftps', 'sftp'])(
  '%s lists, reads, moves and deletes',
  async (kind) => {
    const { folder, place } = await serve(kind)
    const bytes = randomBytes(1_234_567)
    const names = ['-l.csv', '$(x); é "1" *.csv', 'a b.csv', '~root.csv']
    for (const name of names) writeFileSync(join(folder, name), name === 'a b.csv' ? bytes : name)
    writeFileSync(join(folder, 'empty.csv'), '')
    writeFileSync(join(folder, 'back\\slash.csv'), '')
    mkdirSync(join(folder, 'folder.csv'))
    // An MLSD listing shows a link as its target, and the server decides where links may lead.
    if (kind !== 'ftp' && kind !== 'ftps') symlinkSync('a b.csv', join(folder, 'link.csv'))

    const remote = await open(place)
    const entries = await remote.list(isPlainName)
    expect(entries.map(({ name }) => name).sort()).toEqual([...names, 'empty.csv'].sort())
    for (const { name, size, stamp } of entries) {
      const content = await buffer(remote.read(name))
      expect(content.equals(readFileSync(join(folder, name)))).toBe(true)
      expect(await remote.stat(name)).toMatchObject({ size: content.length, stamp })
      expect(size).toBe(content.length)
    }
    for (const name of names.slice(0, 2)) await remote.move(name, { folder: 'done', name: `1-${name}` })
    await remote.remove('~root.csv')
    expect(await remote.stat('~root.csv')).toBeUndefined()
    await expect(buffer(remote.read('~root.csv'))).rejects.toThrow()
    expect(readdirSync(join(folder, 'done'))).toEqual(['1-$(x); é "1" *.csv', '1--l.csv'])
  },
)

test.each([
  ['ftp', 'SIGKILL'],
  ['ftp', 'SIGSTOP'],
  ['sftp', 'SIGKILL'],
  ['sftp', 'SIGSTOP'],
])('a transfer from %s fails, and does not end, after %s', async (kind, signal) => {
  const { folder, place, daemon } = await serve(kind, 2_000_000)
  writeFileSync(join(folder, 'a.csv'), Buffer.alloc(50_000_000))
  const chunks = (await open(place, signal === 'SIGSTOP' ? 2000 : 30_000))
    .read('a.csv')
    [Symbol.asyncIterator]()
  await chunks.next()
  process.kill(daemon.pid, signal)
  await expect(buffer(chunks)).rejects.toThrow()
})

test('SFTP sends no password to a server whose key is not known, and takes any of its keys', async () => {
  const { home, place, daemon } = await serve('sftp')
  for (const hostKey of [undefined, `SHA256:${'A'.repeat(43)}`, '']) {
    await expect(open({ ...place, hostKey })).rejects.toMatchObject({
      code: 'HOST_KEY_UNKNOWN',
      message: expect.stringContaining(place.hostKey),
    })
  }
  expect(daemon.log()).not.toContain('password offered')
  await open({ ...place, hostKey: readFileSync(join(home, 'ecdsa.pub'), 'utf8') })
  expect(daemon.log()).toContain('password offered')
  await open({ ...place, password: undefined, privateKey: { file: join(home, 'user') } })
  await expect(open({ ...place, password: 'wrong' })).rejects.toThrow(/authentication/)
})

test('FTPS refuses a certificate that is not trusted, and a server with no TLS', async () => {
  const { place } = await serve('ftps')
  await expect(open({ ...place, ca: undefined })).rejects.toThrow(/self-signed/)
  const plain = (await serve('ftp')).place
  await expect(open({ ...plain, from: plain.from.replace('ftp', 'ftps') })).rejects.toThrow(/AUTH/)
})

test('a name cannot lead out of its folder, or add a command', () => {
  expect(['..', '../a.csv', '/a.csv', '..\\a.csv', 'a\r\nDELE b', 'a\0.csv', ''].filter(isPlainName)).toEqual(
    [],
  )
})
