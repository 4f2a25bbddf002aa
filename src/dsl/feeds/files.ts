import { bytes } from '../../formats/bytes.ts'
import type { Format } from '../../formats/format.ts'
import { invalidTopology, requireOptions, requireText } from '../argument.ts'
import { type Duration, durationMs } from '../duration.ts'
import type { Topology } from '../graph.ts'
import { requireStepName } from '../stored.ts'
import { addFeed, FEED_OPTIONS, type FeedBase, type FeedOptions, feedBase, requireCount } from './feed.ts'
import { FILE_OPTIONS, type FileOptions } from './file-options.ts'
import type { PlaceOptions } from './place-options.ts'

const MAX_OPEN = 4
const LAST_ROW_SETTLES = 10
const TABLES_AND_JSON = '*.{csv,tsv,json,jsonl,ndjson}{,.gz}'
/** The schemes that each way of getting in is for. */
const LOGIN_OPTIONS = { password: /^(?:s?ftp|ftps):/, privateKey: /^sftp:/, hostKey: /^sftp:/, ca: /^ftps:/ }
const OWN_OPTIONS = ['from', 'value', 'match', 'settle', 'settleLastRow', 'marker', 'after', 'concurrency']

/** How dropped files are read into a topic. */
export interface FilesOptions<Row> extends FeedOptions<[row: Row, file: string]>, PlaceOptions, FileOptions {
  /** `json(schema)`. The schema gives CSV cells their types, and a row that it refuses is a dead letter. */
  value: Format<Row>
  /** A glob for the files' names, in any letter case. Otherwise they end in csv, tsv, json, jsonl or ndjson, or that and gz. */
  match?: string
  /** For how long a file must stay unchanged before it is read: `'30s'` unless given. */
  settle?: Duration
  /** The same for a last row with no line end, which may be cut: ten times `settle`, or no time with a `marker`. */
  settleLastRow?: Duration
  /** With `'.done'`, `a.csv` is read only while there is an `a.csv.done`. */
  marker?: string
  /** What becomes of a file once its records are in Kafka: `'keep'` unless given. */
  after?: 'keep' | 'delete' | { moveTo: string }
  /** How many files are read at once, up to 4. Only with 1, the default, do records keep the order of their files. */
  concurrency?: number
}

export interface FilesFeed
  extends FeedBase,
    Required<Pick<FilesOptions<unknown>, 'value' | 'match' | 'after' | 'concurrency'>> {
  kind: 'files'
  place: PlaceOptions
  reading: FileOptions
  settleMs: number
  settleLastRowMs: number
  marker: string | undefined
}

export function addFiles(graph: Topology, name: string, options: FilesOptions<unknown>): void {
  requireStepName(name, 'files')
  const known = [...FEED_OPTIONS, ...OWN_OPTIONS, ...Object.keys({ ...LOGIN_OPTIONS, ...FILE_OPTIONS })]
  requireOptions(options, known, `files ${name}`)
  const { value, match = TABLES_AND_JSON, settle = '30s', marker, after = 'keep', concurrency = 1 } = options
  if (value?.name !== 'json') throw invalidTopology(`the value of ${name} must be json(schema) or json()`)
  requireText(match, `the match of ${name}`)
  if (match.includes('/'))
    throw invalidTopology(`the match of ${name} is for names. Give the folder in "from"`)
  if (marker !== undefined && !/^[\w.-]+$/.test(marker)) {
    throw invalidTopology(`the marker of ${name} must be the end of a name, such as '.done'`)
  }
  if (
    after !== 'keep' &&
    after !== 'delete' &&
    (typeof after?.moveTo !== 'string' || /^(?:\.?\/?|\.\/\.)$/.test(after.moveTo))
  ) {
    throw invalidTopology(
      `the "after" of ${name} must be 'keep', 'delete' or { moveTo }, with another folder`,
    )
  }
  requireCount(concurrency, `the concurrency of ${name}`, MAX_OPEN)
  const settleMs = durationMs(settle, `the settle of ${name}`, 0)
  const { settleLastRow = `${marker === undefined ? LAST_ROW_SETTLES * settleMs : 0}ms` } = options
  const feed: FilesFeed = {
    kind: 'files',
    ...feedBase(name, options, '10s'),
    place: placeOf(name, options),
    reading: readingOf(name, options),
    settleMs,
    settleLastRowMs: durationMs(settleLastRow, `the settleLastRow of ${name}`, 0),
    value,
    match,
    marker,
    after,
    concurrency,
  }
  // The reader gives each record's bytes.
  addFeed(graph, name, options, feed, bytes())
}

/** No message quotes `from`, which may hold a password. Secrets may be missing, as they are for `dlq list`. */
function placeOf(name: string, { from, password, privateKey, hostKey, ca }: PlaceOptions): PlaceOptions {
  requireText(from, `the "from" of ${name}`)
  const url = URL.parse(from)
  const isSound =
    url && /^(?:s?ftp|ftps):$/.test(url.protocol) && url.hostname && !/[?#]|%(?![\da-f]{2})/i.test(from)
  if (from.includes('://') && !isSound) {
    throw invalidTopology(
      `the "from" of ${name} must be a folder, or a URL such as sftp://user@host/folder with the scheme ftp, ftps or sftp. ` +
        'Give a password as "password"',
    )
  }
  const login = { password, privateKey, hostKey, ca }
  for (const option of Object.keys(login) as (keyof typeof login)[]) {
    const given = login[option]
    if (given === undefined) continue
    // A host key or an authority that is ignored would seem to protect a plain connection.
    if (url && !LOGIN_OPTIONS[option].test(url.protocol)) {
      throw invalidTopology(`the ${option} of ${name} does not apply to ${url.protocol}//`)
    }
    const texts = option === 'hostKey' ? [given].flat() : [Object(given).file ?? given]
    if (texts.some((text) => typeof text !== 'string')) {
      throw invalidTopology(
        `the ${option} of ${name} must be a string, or ${option === 'hostKey' ? 'several' : '{ file }'}`,
      )
    }
  }
  return { from, ...login }
}

function readingOf(name: string, options: FileOptions): FileOptions {
  const given = Object.entries(FILE_OPTIONS).flatMap(([option, [must, test]]) => {
    const value = options[option as keyof FileOptions]
    if (value === undefined) return []
    if (!test(value)) throw invalidTopology(`the ${option} of ${name} must be ${must}`)
    return [[option, value]]
  })
  return Object.fromEntries(given)
}
