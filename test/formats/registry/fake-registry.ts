import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { NotReady } from '../../../src/error.ts'

/** The part of Confluent's REST API that serializers use, on loopback. */
export async function startRegistry() {
  const schemas = []
  const registry = {
    url: '',
    requests: [],
    /** Answers every request in the registry's place while it is set. */
    instead: undefined,
    add(subject, schema, schemaType = 'AVRO', references = []) {
      const version = schemas.filter((each) => each.subject === subject).length + 1
      const source = typeof schema === 'string' ? schema : JSON.stringify(schema)
      return schemas.push({
        id: schemas.length + 1,
        subject,
        version,
        schema: source,
        schemaType,
        references,
      })
    },
    stop() {
      server.closeAllConnections()
      server.close()
    },
  }

  function answer(path, posted) {
    const [, kind, name, part, version] = path.split('/').map(decodeURIComponent)
    if (kind === 'schemas')
      return schemas[Number(part) - 1] ?? { error_code: 40403, message: 'Schema not found' }
    if (kind !== 'subjects') return { error_code: 404, message: 'HTTP 404 Not Found' }
    const versions = schemas.filter(({ subject }) => subject === name)
    const missing = { error_code: 40401, message: 'Subject not found' }
    if (!posted) return versions.at(version === 'latest' ? -1 : version - 1) ?? missing
    // Python posts a Protobuf descriptor, which a real registry turns into text. Tests add that text beforehand.
    const isDescriptor = posted.schemaType === 'PROTOBUF' && !posted.schema.includes(' ')
    const found = versions.find(({ schema }) => isDescriptor || schema === posted.schema)
    if (found || part !== 'versions') return found ?? missing
    return schemas[registry.add(name, posted.schema, posted.schemaType, posted.references) - 1]
  }

  const server = createServer(async (request, response) => {
    const body = await text(request)
    registry.requests.push({ path: request.url, authorization: request.headers.authorization })
    if (registry.instead) return registry.instead(response)
    const result = answer(request.url.split('?')[0], body && JSON.parse(body))
    response.writeHead(result.error_code ? 404 : 200, { 'content-type': 'application/json' })
    response.end(JSON.stringify(result))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  registry.url = `http://127.0.0.1:${server.address().port}`
  return registry
}

/** A payload in the wire format. */
export function framed(id, body) {
  const header = Buffer.alloc(5)
  header.writeInt32BE(id, 1)
  return Buffer.concat([header, Buffer.from(body)])
}

/** Runs `step` again after it has waited, as the engine does. */
export async function whenReady(step) {
  try {
    return step()
  } catch (error) {
    if (!(error instanceof NotReady)) throw error
    await error.ready
    return step()
  }
}
