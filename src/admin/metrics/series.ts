import type { Figures, ReadingFigures, TaskFigures } from '../../engine/figures/figures.ts'
import type { Counter, Meter } from '../../engine/figures/meter.ts'
import type { SpoolUsage } from '../../engine/ports/spool.ts'
import type { CallFigures } from '../../operators/async/figures.ts'
import { SOURCE_ACCOUNT } from '../../report/pace.ts'
import type { InputReport, WorkerReport } from '../../report/report.ts'

/** All that one scrape reads. */
export interface Scene {
  figures: Figures
  report: WorkerReport
  meter: Meter
  spool: SpoolUsage
  connections: number
  /** In the order of the tasks. */
  storeBytes: number[]
  now: number
}

/** Points with the same labels are added up. */
type Point = [value: number, ...labels: string[]]
type Read = (scene: Scene) => number | Point[]

/** A counter if its name ends in `_total`, and else a gauge. */
export interface Series {
  name: string
  help: string
  labels: string[]
  read: Read
}

const STATES = ['healthy', 'slowed', 'paused', 'recovering', 'halted']
const STATUSES = ['restoring', 'running', 'waiting', 'paused', 'halted']
const BOTTLENECKS = ['source', 'processing', 'service', 'sink']
const SOURCE_OUTCOMES = ['processed', 'filtered', 'late', 'dead', 'held', 'dropped']
const SINK_OUTCOMES = ['emitted', 'written', 'merged', 'stale', 'duplicate', 'dead']

function series(name: string, labels: string[], help: string, read: Read): Series {
  return { name: `millrace_${name}`, labels, help, read }
}

/** `known` start at zero, since Prometheus sees no rise in a counter's first value. */
function counted(counter: Counter, known: (scene: Scene) => string[] = () => [], unit = 1): Read {
  return (scene) => [
    ...known(scene).map((label): Point => [0, label]),
    ...Array.from(scene.meter.counts[counter], ([label, count]): Point => [count / unit, label]),
  ]
}

const stages = ({ figures }: Scene): string[] => figures.tasks.map(({ stage }) => stage)
const topics = ({ figures }: Scene): string[] =>
  figures.tasks.flatMap(({ inputs }) => inputs.map(({ topic }) => topic))

function accounts(pattern: RegExp, known: string[], strip = ''): (scene: Scene) => Point[] {
  return ({ meter }) =>
    [...meter.accounts]
      .filter(([account]) => pattern.test(account))
      .flatMap(([account, outcomes]) =>
        [...new Set([...known, ...outcomes.keys()])].map(
          (outcome): Point => [outcomes.get(outcome) ?? 0, account.slice(strip.length), outcome],
        ),
      )
}

const sourceAccounts = accounts(/^source /, SOURCE_OUTCOMES, SOURCE_ACCOUNT)

/** A task that it is about to take over still counts for its old owner. */
function byPartition(pick: (input: InputReport) => number | null, unit = 1): Read {
  return ({ report }) =>
    report.tasks
      .filter(({ isClaimed, status }) => isClaimed || status !== 'restoring')
      .flatMap(({ inputs, partition }) =>
        inputs.flatMap((input): Point[] => {
          const value = pick(input)
          return value === null ? [] : [[value / unit, input.topic, String(partition)]]
        }),
      )
}

function readings({ figures }: Scene): ReadingFigures[] {
  return figures.tasks.flatMap(({ inputs }) => inputs.flatMap(({ reading }) => reading ?? []))
}

function byStage(pick: (task: TaskFigures, index: number, scene: Scene) => number): Read {
  return (scene) => scene.figures.tasks.map((task, index) => [pick(task, index, scene), task.stage])
}

function byCall(pick: (calls: CallFigures) => number): Read {
  return ({ figures }) => figures.calls.map((calls) => [pick(calls), calls.name])
}

function byFeed(field: 'items' | 'levels'): Read {
  return ({ figures }) =>
    figures.tasks.flatMap(({ feed, stage }): Point[] => (feed ? [[feed[field], stage]] : []))
}

function oneOf(all: string[], pick: (scene: Scene) => string): Read {
  return (scene) => all.map((each) => [Number(each === pick(scene)), each])
}

const PARTITION = ['topic', 'partition']

// biome-ignore format: it reads as a table
const SOURCE = [
  series('source_arrived_records_total', ['topic'], 'Offsets added to the partitions that it reads', counted('arrived', topics)),
  series('source_records_total', ['topic'], 'Records fetched', counted('fetchedRecords', topics)),
  series('source_bytes_total', ['topic'], 'Bytes fetched', counted('fetchedBytes', topics)),
  series('source_lag_records', PARTITION, 'Offsets from the last commit to the end', byPartition(({ lag }) => lag)),
  series('source_oldest_age_seconds', PARTITION, 'Age of the oldest record that is not committed',
    byPartition(({ oldestAgeMs }) => oldestAgeMs, 1000)),
  series('source_retention_left_seconds', PARTITION, "Until that record is as old as the topic's retention",
    byPartition(({ retentionLeftMs }) => retentionLeftMs, 1000)),
  series('source_paused_partitions', [], 'Partitions that are not fetched for their task', ({ figures }) =>
    figures.tasks.flatMap(({ inputs }) => inputs).filter(({ reading }) => reading?.isPaused ?? true).length),
  series('feed_items_total', ['feed'], 'Items that a feed has taken, on any worker', byFeed('items')),
  series('feed_caught_up_total', ['feed'], 'Times that a feed has caught up, on any worker', byFeed('levels')),
]

// biome-ignore format: it reads as a table
const QUEUES = [
  series('queue_records', [], 'Records in input queues', (scene) => readings(scene).map((each) => [each.queuedRecords])),
  series('queue_bytes', [], 'Bytes in input queues', ({ figures }) => figures.queues.bytes),
  series('queue_utilisation_ratio', [], 'Their share of `--queue-memory`', ({ figures: { queues } }) => queues.bytes / queues.limit),
  series('queue_refusals_total', [], 'Times that a queue began to refuse input', ({ figures }) => figures.queues.refusals),
  series('queue_oldest_age_seconds', [], 'Since the oldest queued record was fetched', (scene) =>
    readings(scene).reduce((ms, { queuedAt }) => Math.max(ms, scene.now - (queuedAt ?? scene.now)), 0) / 1000),
  series('spool_bytes', [], 'Bytes in the spool', ({ spool }) => spool.bytes),
  series('spool_utilisation_ratio', [], 'Their share of `--spool-limit`', ({ spool }) => spool.limit && spool.bytes / spool.limit),
  series('spool_partitions', [], 'Partitions that are being spooled, or have segments', ({ spool }) => spool.partitions.length),
  series('spool_paused_partitions', [], 'Those that it takes no more of', ({ spool }) =>
    spool.partitions.filter(({ isPaused }) => isPaused).length),
  series('spool_oldest_age_seconds', [], 'Since its oldest uncommitted record was spooled', ({ report }) => report.spool.oldestAgeMs / 1000),
  series('spool_errors_total', ['code'], 'Refused writes, failed reads and damage',
    counted('spoolErrors', () => ['SPOOL_FULL', 'SPOOL_UNWRITABLE', 'SPOOL_UNREADABLE', 'SPOOL_DAMAGED'])),
]

// biome-ignore format: it reads as a table
const PROCESSING = [
  series('tasks', ['status'], 'Tasks that it holds or is taking over', ({ figures }) =>
    STATUSES.map((status) => [figures.tasks.filter((task) => task.status === status).length, status])),
  series('processing_records_total', ['topic', 'outcome'], `Committed records: ${SOURCE_OUTCOMES.join(', ')}`, (scene) => [
    ...topics(scene).flatMap((topic) => SOURCE_OUTCOMES.map((outcome): Point => [0, topic, outcome])),
    ...sourceAccounts(scene),
  ]),
  series('processing_seconds_total', ['stage'], 'Time spent on tasks', counted('processingMs', stages, 1000)),
  series('processing_in_flight_records', ['stage'], 'Processed and not yet committed', byStage(({ inFlight }) => inFlight)),
  series('processing_errors_total', ['code'], 'Trouble and halts that tasks have met', counted('errors')),
  series('processing_retries_total', ['stage'], 'Times that a task started again after a failure', counted('retries', stages)),
  series('processing_dead_letters_total', ['stage'], 'Dead letters, with rejected rows', counted('deadLetters', stages)),
  series('state_store_bytes', ['stage'], 'State on the local disk', byStage((_, index, { storeBytes }) => storeBytes[index]!)),
  series('state_changelog_bytes', ['stage'], 'What a restore reads from Postgres', byStage(({ changelogBytes }) => changelogBytes)),
  series('state_cache_hits_total', ['stage'], 'Keys found in memory', counted('cacheHits', stages)),
  series('state_cache_misses_total', ['stage'], 'Keys looked for on the disk', counted('cacheMisses', stages)),
  series('state_restored_ratio', [], 'Restore progress over its tasks', ({ figures: { tasks } }) =>
    tasks.length === 0 ? 1 : tasks.reduce((sum, { restored }) => sum + restored, 0) / tasks.length),
  series('calls_in_flight', ['step'], 'Calls of a `mapAsync` under way', byCall(({ inFlight }) => inFlight)),
  series('calls_waiting', ['step'], 'Records that wait for their call', byCall(({ waiting }) => waiting)),
  series('calls_limit', ['step'], 'The concurrency that pressure allows', byCall(({ limit }) => limit)),
  series('calls_oldest_age_seconds', ['step'], 'Since the oldest unfinished record was accepted', byCall((each) => each.oldestAgeMs / 1000)),
  series('calls_service_down', ['step'], 'Whether the service counts as down', byCall(({ isDown }) => Number(isDown))),
  series('calls_attempts_total', ['step'], 'Calls made', byCall(({ attempts }) => attempts)),
  series('calls_retries_total', ['step'], 'Those that were retries', byCall(({ retries }) => retries)),
  series('calls_failures_total', ['step'], 'Those that failed', byCall(({ failures }) => failures)),
  series('calls_timeouts_total', ['step'], 'Those that timed out', byCall(({ timeouts }) => timeouts)),
  series('process_cpu_seconds_total', [], 'CPU time of the process', () =>
    Object.values(process.cpuUsage()).map((microseconds) => [microseconds / 1e6])),
  series('process_resident_bytes', [], 'Its resident memory, with mapped state', () => process.memoryUsage.rss()),
]

// biome-ignore format: it reads as a table
const SINK = [
  series('sink_rows_total', ['sink', 'outcome'], `Rows: ${SINK_OUTCOMES.join(', ')} (rejected)`,
    accounts(/^(upsert|insert|sink) /, SINK_OUTCOMES)),
  series('sink_connections', [], 'Open connections to Postgres', ({ connections }) => connections),
  series('sink_utilisation_ratio', [], 'The share of time spent committing', ({ figures }) => figures.sink.utilisation),
  series('sink_failures_total', ['code'], 'Commits that failed', counted('commitFailures')),
  series('sink_timeouts_total', ['kind'], 'Those that ran out of time', counted('timeouts', () => ['lock', 'statement'])),
  series('sink_throttles_total', [], 'Times that a lock or a connection was not to be had', ({ figures }) => figures.sink.throttles),
  series('outbox_records_total', ['stage'], 'Records committed for Kafka', counted('published', stages)),
  series('outbox_bytes', [], 'Output that waits to be published', ({ report }) => report.outboxBytes),
]

// biome-ignore format: it reads as a table
const PRESSURE = [
  series('pressure_state', ['state'], '1 for the state that it is in', oneOf(STATES, ({ figures }) => figures.condition.state)),
  series('pressure_bottleneck', ['bottleneck'], '1 for what limits it. `source` is also a worker that keeps up',
    oneOf(BOTTLENECKS, ({ figures }) => figures.condition.bottleneck)),
  series('pressure_transitions_total', ['state'], 'Changes into each state', counted('transitions', () => STATES)),
  series('pressure_state_seconds_total', ['state'], 'Time in each state', counted('stateMs', () => STATES, 1000)),
  series('pressure_batch_limit_records', [], 'The most records that a commit may have', ({ figures }) => figures.sink.batchLimit),
  series('pressure_batch_reductions_total', [], 'Times that this was lowered', ({ figures }) => figures.sink.reductions),
  series('pressure_dropped_records_total', ['topic'], 'Records that a lossy source has dropped', (scene) => [
    ...topics(scene).map((topic): Point => [0, topic]),
    ...sourceAccounts(scene).filter(([, , outcome]) => outcome === 'dropped'),
  ]),
  series('workers_wanted', [], 'How many workers its tasks could use', ({ report }) => report.demand),
]

export const SERIES: Series[] = [...SOURCE, ...QUEUES, ...PROCESSING, ...SINK, ...PRESSURE]
