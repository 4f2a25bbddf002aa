import type { RunFeed } from '../engine/ports/feed.ts'

/** A program loads the code of only those feeds that it runs. */
export const runFeed: RunFeed = async (feed, host) => {
  if (feed.kind === 'poll') return new (await import('./poll/poll.ts')).Poll(feed, host).run()
  return new (await import('./files/files.ts')).Files(feed, host).run()
}
