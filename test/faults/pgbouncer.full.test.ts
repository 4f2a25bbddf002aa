import { expect, onTestFinished, test } from 'vitest'
import { startPgBouncer } from '../support/pgbouncer.ts'
import { startPostgresProxy } from '../support/postgres-proxy.ts'
import { startPostgres } from '../support/postgres-server.ts'
import { freshJob } from './fresh-job.ts'
import { spread } from './owners.ts'

/** Three server connections for all workers. The pooler wipes each one's session after every transaction. */
async function pooledJob() {
  const postgres = await startPostgres()
  onTestFinished(() => postgres.stop())
  const pooler = await startPgBouncer(postgres.url, 3)
  onTestFinished(() => pooler.stop())
  const job = await freshJob({ partitions: 6, databaseUrl: postgres.url, env: { DATABASE_URL: pooler.url } })
  return { job: job.keepBusy(), pooler, postgres }
}

test('three workers migrate and stay exact through PgBouncer, while a worker, the pooler and Postgres crash', async () => {
  const { job, pooler, postgres } = await pooledJob()
  const [first, second] = [job.start(), job.start(), job.start()]
  await spread(job.workers, [2, 2, 2])
  await job.strike(() => first.kill())
  job.start()
  await job.progress()
  expect(job.workers.flatMap((worker) => worker.lines(/"level":"(warn|error)"/))).toEqual([])

  await job.strike(() => pooler.kill())
  await second.logged(/POSTGRES_UNREACHABLE/)
  await pooler.start()
  await job.strike(() => postgres.kill())
  await postgres.start()
  await job.finish()
  expect(second.lines(/POSTGRES_(LOGIN|ERROR|TLS)/)).toEqual([])
})

test('a statement that fails in the middle of a pipeline commits nothing, and spoils no other transaction', async () => {
  const { job } = await pooledJob()
  const workers = [job.start(), job.start()]
  await spread(workers, [3, 3])
  await job.strike(() =>
    job.query(`create function fail() returns trigger language plpgsql as $$ begin
        if random() < 0.3 then raise 'no space left' using errcode = 'disk_full'; end if;
        return null;
      end $$;
      create trigger fail after insert on seen execute function fail()`),
  )
  for (const worker of workers) await worker.logged(/no space left/)
  await job.finish()
})

test('a worker frozen in a pooled transaction is replaced', async () => {
  const { job, pooler } = await pooledJob()
  const proxy = await startPostgresProxy(pooler.url)
  onTestFinished(() => proxy.stop())
  const [frozen, other] = [job.start({ DATABASE_URL: proxy.url }), job.start()]
  await spread([frozen, other], [3, 3])
  const held = await job.strike(() => proxy.holdNextCommit({ matching: /seen/ }))
  frozen.signal('SIGSTOP')
  await spread([frozen, other], [0, 6])
  held.release()
  frozen.signal('SIGCONT')
  await spread([frozen, other], [3, 3])
  await job.finish()
})

test('a password that PgBouncer refuses is named', async () => {
  const { job, pooler } = await pooledJob()
  const outcome = await job.command(['run'], {
    DATABASE_URL: pooler.url.replace('pooler-secret', 'wrong-secret'),
  })
  expect(outcome).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/refused the login.*\[POSTGRES_LOGIN]/),
  })
})
