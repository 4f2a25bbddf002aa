import { hostname } from 'node:os'
import type { TextQuery } from '../queries/text-query.ts'
import { nameOf, type WorkerReport } from '../report/report.ts'
import { readSecret } from '../secret.ts'
import type { Machine, Present } from './machine.ts'
import { ifSoon, type MemberAnswer } from './member.ts'
import { jsonReply, type Reply } from './reply.ts'
import { type AdminSettings, isLoopback } from './settings.ts'

const FIELDS = ['store', 'key', 'from', 'to', 'since', 'until', 'limit']
/** Marks a forwarded query, with the id of the worker that is to answer from its own disk. It goes no further. */
const WORKER = 'worker'
const FORWARD_MS = 3000
const STATUS: Record<string, number> = { STORE_UNKNOWN: 404, QUERY_INVALID: 400 }

/** Where an answer came from. */
interface Origin {
  /** The worker that has the key's task, if that is known. */
  owner: string | null
  from: 'worker' | 'owner' | 'postgres'
}

/** A key is asked of its owner. A range, and a key whose owner cannot be reached, are read from Postgres. */
export async function answerQuery(
  parameters: URLSearchParams,
  machine: Machine,
  settings: AdminSettings,
): Promise<Reply> {
  const { [WORKER]: wanted, ...fields } = Object.fromEntries(parameters)
  const unknown = Object.keys(fields).find((name) => !FIELDS.includes(name))
  if (unknown !== undefined || fields.store === undefined)
    return failure('QUERY_INVALID', `a query needs store, and takes only ${FIELDS.join(', ')}`)
  const query = fields as unknown as TextQuery
  const present = await machine.present()
  const asked = wanted === undefined ? present[0] : present.find(({ report }) => report.id === wanted)
  if (asked === undefined) return failure('WORKER_AWAY', 'the worker is not running here. Try again')

  const isByKey = query.key !== undefined
  const local = await asked.member.query(query, isByKey || wanted !== undefined)
  if ('code' in local) return failure(local.code, local.message)
  if (wanted !== undefined) return jsonReply(200, JSON.stringify(local))
  if (!isByKey) return success(local, { owner: null, from: 'postgres' })
  if (local.elsewhere.length === 0) return success(local, { owner: nameOf(asked.report), from: 'worker' })

  const reports = [...present.map(({ report }) => report), ...((await ifSoon(asked.member.reports())) ?? [])]
  const ownerOf = (id: string | undefined): WorkerReport | undefined =>
    reports.find(({ tasks }) => tasks.some(({ task, isClaimed }) => isClaimed && task === id))
  // A producer's own partitioner may have put the key in any task.
  let unread = local.elsewhere
  for (const owner of new Set(unread.flatMap((task) => ownerOf(task) ?? []))) {
    const answer = await forward(query, owner, present, settings).catch(() => undefined)
    if (answer === undefined) continue
    unread = unread.filter((task) => answer.elsewhere.includes(task))
    if (unread.length === 0) return success(answer, { owner: answer.task && nameOf(owner), from: 'owner' })
  }
  const whole = await asked.member.query(query, false)
  const owner = ownerOf(('code' in whole ? null : whole.task) ?? unread[0])
  const name = owner ? nameOf(owner) : null
  if ('code' in whole) return failure(whole.code, `${whole.message}${name ? `. The owner is ${name}` : ''}`)
  return success(whole, { owner: name, from: 'postgres' })
}

async function forward(
  query: TextQuery,
  { id, host, address }: WorkerReport,
  present: Present[],
  { token }: AdminSettings,
): Promise<MemberAnswer | undefined> {
  const sibling = present.find(({ report }) => report.id === id)
  if (sibling)
    return sibling.member.query(query, true).then((answer) => ('code' in answer ? undefined : answer))
  if (address === null) return undefined
  const url = new URL(
    `${address}/api/state?${new URLSearchParams({ ...query, [WORKER]: id } as Record<string, string>)}`,
  )
  // Another machine's loopback address means something else here.
  if (isLoopback(url.hostname) && host !== hostname()) return undefined
  const response = await fetch(url, {
    headers: token ? { authorization: `Bearer ${await readSecret(token)}` } : {},
    redirect: 'error',
    signal: AbortSignal.timeout(FORWARD_MS),
  })
  const answer = await response.json()
  return response.ok ? (answer as MemberAnswer) : undefined
}

function success({ json }: MemberAnswer, origin: Origin): Reply {
  return jsonReply(200, `${json.slice(0, -1)},${JSON.stringify(origin).slice(1)}`)
}

function failure(code: string, message: string): Reply {
  return jsonReply(STATUS[code] ?? 503, JSON.stringify({ code, message }))
}
