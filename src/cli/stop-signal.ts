/** Calls `stop` on SIGTERM or SIGINT, or when a supervisor lets go. The same signal again ends the process. */
export function onStopSignal(stop: () => void): void {
  for (const event of ['SIGTERM', 'SIGINT', 'disconnect']) process.once(event, stop)
  if (process.connected === false) stop()
}
