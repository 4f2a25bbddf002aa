import { MillraceError } from '../error.ts'

/** `refused` has a cause that the user can mend, such as a setting or a halt. `crashed` is a fault in code. */
export const EXIT = { refused: 1, standingStill: 2, crashed: 70 }

/** Ends the process once its output is written, whatever a topology's module has left open. */
export function exit(code: number): void {
  process.stdout.write('', () => process.stderr.write('', () => process.exit(code)))
}

export async function exitWith(error: unknown): Promise<void> {
  // Whoever read the output has had enough, as `head` does.
  if ((error as NodeJS.ErrnoException)?.code === 'EPIPE') process.exit(0)
  if (!(error instanceof MillraceError)) {
    console.error(error instanceof Error ? error.stack : error)
    return exit(EXIT.crashed)
  }
  const { plain } = await import('./output.ts')
  console.error(`millrace: ${plain(error.message)} [${error.code}]`)
  exit(EXIT.refused)
}
