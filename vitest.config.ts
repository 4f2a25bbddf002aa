import { availableParallelism } from 'node:os'
import { defineConfig } from 'vitest/config'

const SERVER_FOLDERS = 'test/{kafka,postgres,integration,faults}'
const WORKERS = Math.min(availableParallelism(), 4)

// Files in the server folders share one Kafka and one Postgres, unless they are named `*.unit.test.ts`.
// The servers start only if such a file is selected. `--mode full` selects the `*.full.test.ts` files.
export default defineConfig(({ mode }) => {
  const suffix = mode === 'full' ? 'full.test.ts' : 'test.ts'
  const exclude = mode === 'full' ? [] : ['**/*.full.test.ts']
  const needsServers = `${SERVER_FOLDERS}/**/!(*.unit).${suffix}`
  return {
    test: {
      globalSetup: 'test/support/setup-build.ts',

      projects: [
        {
          extends: false,
          test: {
            name: 'unit',
            include: [`test/**/*.${suffix}`],
            exclude: [...exclude, needsServers],
            testTimeout: 60_000,
            maxWorkers: WORKERS,
          },
        },
        {
          extends: false,
          test: {
            name: 'servers',
            include: [needsServers],
            exclude,
            globalSetup: 'test/support/setup-servers.ts',
            testTimeout: 180_000,
            maxWorkers: WORKERS,
            hookTimeout: 180_000,
          },
        },
      ],
    },
  }
})
