/** Resolves once no microtask is left, which is when a tick runs that was queued from one. */
export async function microtasksDone(): Promise<void> {
  await undefined
  await new Promise((resolve) => process.nextTick(resolve))
}
