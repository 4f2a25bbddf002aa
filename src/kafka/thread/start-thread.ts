import { extname } from 'node:path'
import { SHARE_ENV, Worker } from 'node:worker_threads'

// The compiler rewrites the extensions of imports, but not this one.
const PROGRAM = new URL(`./program${extname(import.meta.filename)}`, import.meta.url)

/** Starts a thread for `KafkaThread`. The client takes a third of a second to load, so do this early. */
export function startThread(): Worker {
  return new Worker(PROGRAM, {
    name: 'millrace-kafka',
    // The user's module may yet set variables.
    env: SHARE_ENV,
    // The flags of the main thread, such as a loader for the user's module, are not for this one.
    execArgv: [],
    resourceLimits: { maxYoungGenerationSizeMb: 4 },
  })
}
