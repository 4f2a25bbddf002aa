/**
 * Starts this process over, under the same pid, with settings that glibc reads only at the start. Left alone, it
 * keeps freed buffers of up to 32 MB in heaps that fragment, which adds a third to a busy worker's memory.
 */
export function tuneMalloc(): void {
  const { env } = process
  // A channel to a parent process would not survive.
  if (process.platform !== 'linux' || env.MALLOC_MMAP_THRESHOLD_ !== undefined || process.send) return
  const args = [process.execPath, ...process.execArgv, ...process.argv.slice(1)]
  process.execve!(process.execPath, args, { MALLOC_MMAP_THRESHOLD_: '131072', MALLOC_ARENA_MAX: '2', ...env })
}
