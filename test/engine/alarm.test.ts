import { expect, test } from 'vitest'
import { Alarm } from '../../src/engine/alarm.ts'
import { rig } from './rig.ts'

test('rings while nobody sleeps cut one sleep short, and a ring leaves no timer behind', async () => {
  const { make, world, until } = rig()
  const { clock, timers } = make().process
  const alarm = new Alarm(clock)
  const wokenAt = []
  const sleepThrice = async () => {
    while (wokenAt.length < 3) {
      await alarm.sleep(100)
      wokenAt.push(world.timeline.now)
    }
  }
  alarm.ring()
  alarm.ring()
  world.timeline.after(130, () => alarm.ring())
  world.spawn(sleepThrice())

  await until(() => wokenAt.length === 3)
  expect([wokenAt, timers.size]).toEqual([[0, 100, 130], 0])
})
