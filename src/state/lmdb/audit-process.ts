// The program that `audit` starts. It verifies the folders that it is sent, and answers for each in turn.
import { LmdbDisk } from './lmdb-disk.ts'

process.once('message', async (folders: string[]) => {
  for (const folder of folders) {
    const disk = new LmdbDisk(folder)
    disk.verify()
    await disk.close()
    // If the worker has died the answer fails, and its successor must find these folders free.
    await new Promise((resolve) =>
      process.send!(folder, (error) => (error ? process.exit(1) : resolve(null))),
    )
  }
  process.disconnect()
})
