import type { Cluster } from './cluster.ts'
import type { Slot } from './slot.ts'
import type { Fault } from './world/faults.ts'

/** Schedules the input, and the faults that come from outside. The edges cause the others as they are called. */
export function scheduleStorm(cluster: Cluster, slots: Slot[]): void {
  const { world, scenario, partitions } = cluster
  const { random, timeline, weather } = world
  const moments = Array.from({ length: scenario.bursts }, () => random.next() * scenario.stormMs).sort(
    (a, b) => a - b,
  )
  for (const [at, { appends }] of scenario.inputs.entries()) {
    const partition = partitions[at]
    for (const [index, append] of appends.entries()) {
      const moment = moments[Math.floor((index / appends.length) * moments.length)]!
      timeline.after(moment, () => partition.append(append))
    }
  }

  const blows = Object.entries(blowsOf(cluster, slots)).filter(([fault]) =>
    weather.faults.has(fault as Fault),
  )
  const strike = (): void => {
    if (world.isCalm || blows.length === 0) return
    if (random.chance(0.3)) random.pick(slots).backUp()
    random.pick(blows)[1]()
  }
  // Most fall just after a burst, while its records are on their way.
  for (let left = 12 * weather.intensity; left > 0; left--) {
    timeline.after(random.pick(moments) + weather.latencyMs * random.spread(0.5, 50), strike)
  }
}

function blowsOf(
  { world, database, coordinator }: Cluster,
  slots: Slot[],
): Partial<Record<Fault, () => void>> {
  const { random } = world
  const spell = (fault: Fault) => () => world.begin(fault, random.spread(20, 5000))
  const onSlot = (fault: Fault, suits: (slot: Slot) => boolean, act: (slot: Slot) => void) => () => {
    const slot = random.pick(slots.filter(suits))
    if (slot === undefined) return
    world.count(fault)
    act(slot)
  }
  const isRunning = (slot: Slot): boolean => slot.instance?.process.state === 'running'
  const isSpare = (slot: Slot): boolean =>
    isRunning(slot) && slots.some((other) => other !== slot && other.isWanted)
  const retire = (slot: Slot): void => {
    slot.isWanted = false
    slot.stop()
  }
  return {
    crash: onSlot('crash', isRunning, (slot) => slot.instance!.process.crash('crash')),
    freeze: onSlot('freeze', isRunning, (slot) => slot.instance!.process.freeze()),
    'graceful stop': onSlot('graceful stop', isRunning, (slot) => slot.stop()),
    'scale up': onSlot(
      'scale up',
      (slot) => !slot.isWanted,
      (slot) => slot.start(),
    ),
    'scale down': onSlot('scale down', isSpare, retire),
    'ledger outage': () => database.goDown(random.spread(20, 5000)),
    'ledger failover': () => database.failOver(Math.ceil(random.spread(0.5, 20)), random.spread(1, 3000)),
    'catalog change': () => database.catalog++,
    'column missing': () => {
      database.catalog++
      spell('column missing')()
    },
    reassignment: () => coordinator.reassign(),
    'double assignment': () => coordinator.assignTwice(),
    deadlock: spell('deadlock'),
    'table trouble': spell('table trouble'),
    'service outage': spell('service outage'),
    'log outage': spell('log outage'),
    'group outage': spell('group outage'),
    'disk write error': spell('disk write error'),
  }
}
