import { existsSync } from 'node:fs'
import { mkdir, open, rm, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { homedir } from 'node:os'
import { join } from 'node:path'

const { waitForLock } = createRequire(import.meta.url)('fs-native-extensions') as {
  waitForLock(fd: number): Promise<void>
}

/** Where downloads and compiled classes are kept, for every checkout of this user. */
export const cacheDir = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'millrace')

/** The cache's folder `name`, made by `fill` unless an earlier call, in any process, finished making it. */
export async function cached(name: string, fill: (dir: string) => Promise<unknown>): Promise<string> {
  const dir = join(cacheDir, name)
  const complete = join(dir, '.complete')
  if (existsSync(complete)) return dir

  await mkdir(cacheDir, { recursive: true })
  const lock = await open(`${dir}.lock`, 'a')
  try {
    await waitForLock(lock.fd)
    if (!existsSync(complete)) {
      // Filled in place, since a conda environment cannot be moved afterwards.
      await rm(dir, { recursive: true, force: true })
      await fill(dir)
      await writeFile(complete, '')
    }
    return dir
  } finally {
    await lock.close()
  }
}
