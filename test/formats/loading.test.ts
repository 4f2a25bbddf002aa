import { join } from 'node:path'
import { expect, test } from 'vitest'
import { run } from '../support/run.ts'

test.each([
  ['millrace', []],
  ['millrace/avro', ['avsc']],
  ['millrace/protobuf', ['protobufjs']],
  ['millrace/json-schema', []],
])('%s loads only the schema libraries %j', async (name, libraries) => {
  const program = `import('${name}').then(() => console.log(Object.keys(require.cache).join()))`
  const files = await run(process.execPath, ['-e', program], { cwd: join(import.meta.dirname, '../..') })
  expect(['avsc', 'protobufjs', 'ajv'].filter((each) => files.includes(`/${each}/`))).toEqual(libraries)
})
