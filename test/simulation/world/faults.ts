/** Every kind of fault. A run of many seeds must see each one strike while work is unfinished. */
export const FAULTS = [
  'crash',
  'crash at a call',
  'crash in a transaction',
  'crash after sending COMMIT',
  'crash between disk transactions',
  'crash in a half-applied commit',
  'crash in a half-loaded snapshot',
  'crash just after loading a snapshot',
  'machine vanishes',
  'freeze',
  'freeze at a call',
  'freeze in a transaction',
  'slow callback',
  'graceful stop',
  'scale up',
  'scale down',
  'stop when caught up',
  'late message',
  'lost reply',
  'commit in doubt',
  'ledger outage',
  'ledger cut off',
  'ledger failover',
  'deadlock',
  'catalog change',
  'table trouble',
  'column missing',
  'log outage',
  'group outage',
  'reassignment',
  'double assignment',
  'lost disk',
  'stale disk',
  'disk write error',
  'disk damage',
  'crash in a Kafka transaction',
  'freeze in a Kafka transaction',
  'produce error',
  'Kafka commit in doubt',
] as const

/** What faults and input lead to, and a run of many seeds must reach as well. */
export const SITUATIONS = [
  'spooling before a deployment',
  'commit fenced',
  'lock waited for',
  'lock holder ended',
  'commit lands after its client gave up',
  'sequence number reused',
  'frozen owner wakes after a takeover',
  'row rejected untraced',
  'row rejected traced',
  'snapshot spans commits',
  'snapshot loaded',
  'Kafka transaction aborted',
  'zombie producer fenced',
  'halt after a failover',
  'record late after idle input',
] as const

export type Fault = (typeof FAULTS)[number]
export type Situation = (typeof SITUATIONS)[number]

/** How often each struck while input was waiting to be committed. */
export type Tally = Map<Fault | Situation, number>
