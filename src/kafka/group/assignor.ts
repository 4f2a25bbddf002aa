import type { Offer } from '../../engine/ports/group.ts'
import { type TaskId, taskId } from '../../plan/task-id.ts'
import { quotas } from './quotas.ts'

/** A member as the leader sees it. */
export interface Member extends Offer {
  id: string
  /** What the last generation gave it. It may still be restoring these, while their old owners run them. */
  assigned: TaskId[]
}

/** Tasks of one stage, and the numbers of the members to whom they may go. */
interface TaskPool {
  tasks: TaskId[]
  able: number[]
}

/** One member's view of one task pool. */
interface Candidate {
  member: number
  runs: Set<TaskId>
  /** Tasks that it does not run, but has state for. */
  holds: TaskId[]
}

/**
 * Gives each task to one member whose code can run it. A task is a partition number of all its stage's
 * topics, so they stay together. A member that has the only copy of a task's input gets it. See `quotas` for
 * the ranking of the rest. The order of `members` does not matter.
 */
export function assign(members: Member[]): Map<string, TaskId[]> {
  const sorted = members.toSorted((a, b) => (a.id < b.id ? -1 : 1))
  const claims = sorted.map((member) => ({
    running: new Set(member.running),
    assigned: new Set(member.assigned),
    warm: new Set([...member.running, ...member.assigned, ...member.onDisk]),
  }))

  const pools = taskPools(sorted)
    .flatMap((pool) => splitByHolders(pool, sorted))
    .map(({ tasks, able }) => {
      const candidates = new Map(
        able.map((member) => [member, { member, runs: new Set(), holds: [] } as Candidate]),
      )
      for (const task of tasks) {
        const warm = able.filter((member) => claims[member]!.warm.has(task))
        // Two say that they run a task when one has been fenced and does not know it yet.
        const runners = warm.filter((member) => claims[member]!.running.has(task))
        const runner = runners.find((member) => claims[member]!.assigned.has(task)) ?? runners[0]
        for (const member of warm) {
          if (member === runner) candidates.get(member)!.runs.add(task)
          else candidates.get(member)!.holds.push(task)
        }
      }
      return { tasks, candidates: [...candidates.values()] }
    })

  const counts = quotas(
    pools.map(({ tasks, candidates }) => ({
      size: tasks.length,
      seats: candidates.map(({ member, runs, holds }) => ({
        member,
        running: runs.size,
        warm: runs.size + holds.length,
      })),
    })),
    sorted.length,
  )

  const result = new Map(sorted.map(({ id }): [string, TaskId[]] => [id, []]))
  for (const [index, { tasks, candidates }] of pools.entries()) {
    const owners = fill(tasks, candidates, counts[index]!)
    for (const task of tasks) result.get(sorted[owners.get(task)!.member]!.id)!.push(task)
  }
  return result
}

/** A pool for each stage, cut wherever a member's count of its partitions ends. */
function taskPools(members: Member[]): TaskPool[] {
  const offered = members.flatMap(({ stages }, member) => stages.map((stage) => ({ ...stage, member })))
  const byStage = [...Map.groupBy(offered, ({ id }) => id)].sort(([a], [b]) => a - b)
  return byStage.flatMap(([stage, offers]) => {
    const cuts = [...new Set([0, ...offers.map(({ partitions }) => partitions)])].sort((a, b) => a - b)
    return cuts.slice(1).map((end, index) => {
      const start = cuts[index]!
      return {
        tasks: Array.from({ length: end - start }, (_, i) => taskId(stage, start + i)),
        able: [...new Set(offers.filter(({ partitions }) => partitions >= end).map(({ member }) => member))],
      }
    })
  })
}

/** A task whose input some of the able members alone hold is open only to those. */
function splitByHolders({ tasks, able }: TaskPool, members: Member[]): TaskPool[] {
  const held = able.map((member) => new Set(members[member]!.onlyCopies))
  const openTo = (task: TaskId): number[] => {
    const holders = able.filter((_, index) => held[index]!.has(task))
    return holders.length > 0 ? holders : able
  }
  const alike = Map.groupBy(tasks, (task) => openTo(task).join())
  return Array.from(alike.values(), (tasks) => ({ tasks, able: openTo(tasks[0]!) }))
}

/** Meets each quota. A running task moves only from a member that is over it, and by choice to its state. */
function fill(tasks: TaskId[], candidates: Candidate[], counts: number[]): Map<TaskId, Candidate> {
  const owners = new Map(
    candidates.flatMap((owner) => Array.from(owner.runs, (task) => [task, owner] as const)),
  )
  const room = new Map(candidates.map((candidate, i) => [candidate, counts[i]! - candidate.runs.size]))

  function take(taker: Candidate, wanted: TaskId[]): void {
    for (const task of wanted) {
      if (room.get(taker)! <= 0) return
      const owner = owners.get(task)
      if (owner && room.get(owner)! >= 0) continue
      if (owner) room.set(owner, room.get(owner)! + 1)
      room.set(taker, room.get(taker)! - 1)
      owners.set(task, taker)
    }
  }

  // Members with the least choice go first, and take first what the fewest others hold.
  const holders = Map.groupBy(
    candidates.flatMap(({ holds }) => holds),
    (task) => task,
  )
  const byRarity = (a: TaskId, b: TaskId): number => holders.get(a)!.length - holders.get(b)!.length
  for (const taker of candidates.toSorted((a, b) => a.holds.length - b.holds.length)) {
    take(taker, taker.holds.toSorted(byRarity))
  }
  for (const taker of candidates) take(taker, tasks)
  return owners
}
