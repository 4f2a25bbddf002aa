// The program that `audit` starts. It verifies the folders that it is sent, and answers for each in turn.
import { verifyPages } from './audit-pages.ts'
import { LmdbDisk } from './lmdb-disk.ts'

process.once('message', async (folders: string[]) => {
  for (const folder of folders) {
    const disk = new LmdbDisk(folder)
    // This comes first, as `verify` writes, and that may take a page that is wrongly free.
    verifyPages(folder)
    disk.verify()
    await disk.close()
    // If the worker has died the answer fails, and its successor must find these folders free.
    await new Promise((resolve) =>
      process.send!(folder, (error) => (error ? process.exit(1) : resolve(null))),
    )
  }
  process.disconnect()
})
