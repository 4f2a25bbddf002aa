import { expect, onTestFinished, test } from 'vitest'
import { endCommands, freshFolder } from '../../support/millrace.ts'
import { freshDatabase } from '../../support/shared-servers.ts'
import { readFixture, restore } from './fixture.ts'
import { Site } from './site.ts'

/** Declares the tests that a worker ends on each release's own results, from what that release stored. */
export function testGoingOnFrom(releases: string[]): void {
  test.each(
    releases.flatMap((name) => [
      [name, 'its disk'],
      [name, 'Postgres'],
    ]),
  )('a worker goes on from %s, with state from %s', async (name, from) => {
    const fixture = readFixture(name)
    const site = new Site(await freshDatabase(), freshFolder())
    onTestFinished(() => site.database.close().then(endCommands))
    await restore(site, fixture, (path) => from === 'its disk' || /spool|plan/.test(path))
    expect(await site.finish()).toEqual(fixture.results)
  })
}
