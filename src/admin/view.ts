// What the dashboard shows. The page is compiled apart, so this file imports nothing.

export interface Sample {
  at: number
  /** Records a second. */
  arrived: number
  committed: number
  lag: number
  commitMeanMs: number | null
  commitLongestMs: number | null
}

export interface NodeView {
  id: number
  role: string
  kind: string
  name: string | null
  /** Records or rows a second, where they are counted. */
  rate: number | null
  lag: number | null
  isBottleneck: boolean
}

export interface TaskView {
  name: string
  status: string
  lag: number
  restored: number
  trouble: string | null
}

export interface WorkerView {
  name: string
  pid: number
  state: string
  cause: string
  /** Whether its report could not be read again. Its figures then count in no total. */
  isStale: boolean
  busy: number
  spoolBytes: number
  tasks: TaskView[]
}

export interface CallView {
  name: string
  inFlight: number
  waiting: number
  oldestAgeMs: number
  lanes: { key: string; length: number }[]
}

export interface LetterView {
  id: number
  at: number
  position: string
  step: string
  code: string
  reason: string
  key: string | null
  value: string | null
}

export interface GroupView {
  state: string
  sentence: string
  bottleneck: string | null
  now: Sample
  oldestAgeMs: number
  retentionLeftMs: number | null
  nodes: NodeView[]
  edges: [from: number, to: number][]
  workers: WorkerView[]
  hotKeys: { topic: string; key: string; rate: number }[]
  calls: CallView[]
}

export interface Letters {
  count: number
  /** Whether there are more than were counted. */
  hasMore: boolean
  latest: LetterView[]
}

export interface View extends GroupView {
  application: string
  history: Sample[]
  stores: string[]
  letters: Letters | null
  /** Whether Postgres has answered. If not, all that comes from there is as it last was. */
  isCurrent: boolean
}
