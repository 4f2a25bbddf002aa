import type { ChangeOptions } from './change-options.ts'
import { plain, print } from './output.ts'

/** Prints what a command has changed, or would: as lines, or with `--json` as `result`. */
export async function printChange(
  { json, dryRun }: ChangeOptions,
  result: object,
  lines: string[],
): Promise<void> {
  if (json) return print(JSON.stringify({ ...result, dryRun }))
  for (const line of lines) await print(plain(line))
  if (dryRun) await print('dry run: nothing was changed')
}
