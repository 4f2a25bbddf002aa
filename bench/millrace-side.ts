import { basename, join } from 'node:path'
import type { Daemon } from '../test/support/daemon.ts'
import type { Trial } from './trial.ts'

export const APPLICATION = 'customer-totals'

const ROOT = join(import.meta.dirname, '..')

/** Runs the trial's job as a user would, on default settings. Its state goes in the trial's folder `disk`. */
export function startMillrace(trial: Trial, flags: string[] = [], disk = 'state', env = {}): Daemon {
  const { nodeFlags, workerFlags } = trial.options
  const run = [join(ROOT, 'bin/millrace.js'), 'run', join(ROOT, trial.job.module)]
  const args = [...nodeFlags, ...run, '--state-dir', join(trial.dir, disk), ...flags, ...workerFlags]
  const { commitAgeMs } = trial.job
  const { brokers, url } = trial.servers.forWorkers(trial.url)
  return trial.spawn(process.execPath, args, {
    KAFKA_BROKERS: brokers.join(),
    DATABASE_URL: url,
    APPLICATION: basename(trial.dir),
    OUTPUT_TOPIC: trial.topic,
    ...(commitAgeMs && { MILLRACE_COMMIT_AGE: `${commitAgeMs}ms` }),
    ...trial.job.env,
    ...env,
  })
}
