/** Tasks that are alike for balance: of one stage, and open to the same members. */
export interface Pool {
  size: number
  /** The members that can run them, by number. There is at least one. */
  seats: Seat[]
}

/** What one member has in one pool. */
export interface Seat {
  member: number
  /** How many of the tasks it runs. */
  running: number
  /** How many it runs or has on disk. */
  warm: number
}

interface Edge extends Seat {
  pool: number
  quota: number
}

/**
 * How many tasks each seat gets. In order of rank, the result has the most even totals, the most even
 * pools, the fewest running tasks that move, and the most tasks for which state is at hand.
 *
 * This is a minimum-cost flow from pools to members. Each task takes the cheapest path, on which it may
 * push a member's task of another pool on to another member. It works on counts, so the graph stays small.
 */
export function quotas(pools: Pool[], members: number): number[][] {
  const byPool = pools.map(({ seats }, pool) => seats.map((seat): Edge => ({ ...seat, pool, quota: 0 })))
  const byMember = Array.from({ length: members }, (): Edge[] => [])
  for (const edge of byPool.flat()) byMember[edge.member]!.push(edge)
  const totals = new Array<number>(members).fill(0)

  // Each weight is more than all lower ranks can add up to along one path.
  const tasks = pools.reduce((sum, { size }) => sum + size, 0)
  const moveWeight = 2 * pools.length + 1
  const poolWeight = moveWeight ** 2
  const totalWeight = poolWeight * (2 * tasks + 1)
  const costOfNext = (edge: Edge, count: number): number =>
    count * poolWeight + (count < edge.running ? 0 : moveWeight) + (count < edge.warm ? 0 : 1)

  function addTask(start: number): void {
    const poolCost = new Array<number>(pools.length).fill(Number.POSITIVE_INFINITY)
    const memberCost = new Array<number>(members).fill(Number.POSITIVE_INFINITY)
    const takes = new Array<Edge | undefined>(members)
    const givesUp = new Array<Edge | undefined>(pools.length)
    poolCost[start] = 0
    // A set visits what is added to it meanwhile, which makes this loop Bellman-Ford's queue.
    const due = new Set([start])
    for (const pool of due) {
      due.delete(pool)
      for (const edge of byPool[pool]!) {
        const cost = poolCost[pool]! + costOfNext(edge, edge.quota)
        if (cost >= memberCost[edge.member]!) continue
        memberCost[edge.member] = cost
        takes[edge.member] = edge
        for (const held of byMember[edge.member]!) {
          if (held.quota === 0) continue
          const onward = cost - costOfNext(held, held.quota - 1)
          if (onward >= poolCost[held.pool]!) continue
          poolCost[held.pool] = onward
          givesUp[held.pool] = held
          due.add(held.pool)
        }
      }
    }

    const finalCosts = memberCost.map((cost, member) => cost + totals[member]! * totalWeight)
    const last = finalCosts.indexOf(Math.min(...finalCosts))
    totals[last]!++
    for (let taken = takes[last]; taken; ) {
      taken.quota++
      const given = givesUp[taken.pool]
      if (given) given.quota--
      taken = given && takes[given.member]
    }
  }

  for (const [pool, { size }] of pools.entries()) for (let i = 0; i < size; i++) addTask(pool)
  return byPool.map((edges) => edges.map((edge) => edge.quota))
}
