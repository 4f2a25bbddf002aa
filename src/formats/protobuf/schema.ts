import protobuf from 'protobufjs'
import type { SchemaSource } from '../registry/client.ts'

/** Files that the registry knows, and so lists in no schema's references. protobufjs has Google's own. */
const BUILT_IN = new Map([
  [
    'confluent/type/decimal.proto',
    'package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }',
  ],
  [
    'google/type/date.proto',
    'package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }',
  ],
  [
    'google/type/timeofday.proto',
    'package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }',
  ],
  [
    'google/type/money.proto',
    'package google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }',
  ],
  [
    'google/type/latlng.proto',
    'package google.type; message LatLng { double latitude = 1; double longitude = 2; }',
  ],
  ['google/type/decimal.proto', 'package google.type; message Decimal { string value = 1; }'],
])

/** The messages at the top of a `.proto` file, in its order, with all names linked. */
export function parseSchema({ text, imports }: SchemaSource): protobuf.Type[] {
  const root = new protobuf.Root()
  const loaded = new Set(imports.map(({ name }) => name))

  function add(source: string): void {
    // protobufjs would leave it out without a word.
    if (/\b__proto__\b/.test(source)) throw new Error('it uses the name __proto__')
    const file = protobuf.parse(source, root, { keepCase: true })
    for (const name of file.imports ?? []) {
      if (loaded.has(name)) continue
      loaded.add(name)
      const common = protobuf.common.get(name)
      // Any other missing file may only declare options. If it declares a type in use, linking fails.
      if (BUILT_IN.has(name)) add(`syntax = "proto3"; ${BUILT_IN.get(name)}`)
      else if (common?.nested) root.addJSON(common.nested)
    }
  }

  for (const imported of imports) add(imported.text)
  // Parsed alone too, since its package may hold imported messages as well.
  const alone = protobuf.parse(text, new protobuf.Root(), { keepCase: true })
  const own = messagesIn(
    alone.package ? (alone.root.lookup(alone.package) as protobuf.Namespace) : alone.root,
  )
  add(text)
  spellOutMaps(root)
  root.resolveAll()
  return own.map(({ fullName }) => root.lookupType(fullName))
}

/** The messages that are declared directly in `parent`, which the wire format counts. */
export function messagesIn(parent: protobuf.NamespaceBase): protobuf.Type[] {
  return parent.nestedArray.filter((each) => each instanceof protobuf.Type)
}

/** Makes each map the list of entries that it is on the wire. The registry gives schemas in both forms. */
function spellOutMaps(parent: protobuf.NamespaceBase): void {
  for (const child of [...parent.nestedArray])
    if ('nestedArray' in child) spellOutMaps(child as protobuf.Namespace)
  if (!(parent instanceof protobuf.Type)) return
  for (const field of [...parent.fieldsArray]) {
    if (!(field instanceof protobuf.MapField)) continue
    const entry = new protobuf.Type(`MapEntry_${field.id}`, { map_entry: true })
    entry.add(new protobuf.Field('key', 1, field.keyType)).add(new protobuf.Field('value', 2, field.type))
    parent.remove(field)
    parent.add(entry).add(new protobuf.Field(field.name, field.id, entry.name, 'repeated'))
  }
}
