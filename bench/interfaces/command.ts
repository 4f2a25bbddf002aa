import { strictEqual } from 'node:assert'
import { millrace } from '../../test/support/millrace.ts'

/** Runs `millrace` to a good end, and gives the JSON lines that it prints. */
export async function command<Line>(args: string[], url?: string): Promise<Line[]> {
  const { code, stdout, stderr } = await millrace(args, { env: { DATABASE_URL: url } })
  strictEqual(code, 0, stderr)
  return stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line))
}
