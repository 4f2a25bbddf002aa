import type { Topology } from '../dsl/graph.ts'
import { MillraceError, messageOf } from '../error.ts'
import { readReports } from '../postgres/ledger/reports.ts'
import type { Database } from '../postgres/sql.ts'
import type { OpenDisks } from '../queries/open-disks.ts'
import { printState } from '../queries/print-state.ts'
import { StateQueries } from '../queries/state-queries.ts'
import { queryByText } from '../queries/text-query.ts'
import { latestLetters } from './latest-letters.ts'
import type { Member } from './member.ts'
import { type MetricSources, workerMetrics } from './metrics/worker-metrics.ts'

export interface MemberParts extends MetricSources {
  sql: Database
  disks: OpenDisks
}

/** The worker of this process. */
export function ownMember(topology: Topology, parts: MemberParts): Member {
  const { application, sql, disks, reporter } = parts
  const queries = new StateQueries(topology, sql, disks)
  return {
    report: async () => reporter.report(),
    metrics: workerMetrics(parts),
    stores: async () => queries.stores.map(({ spec }) => spec.name),
    reports: () => readReports(sql, application),
    letters: () => latestLetters(sql, application),
    query: async (query, onlyLocal) => {
      try {
        const { entries, hasMore, elsewhere } = await queryByText(queries, query, { onlyLocal })
        return { json: printState({ entries, hasMore }), task: entries[0]?.task ?? null, elsewhere }
      } catch (error) {
        return { code: error instanceof MillraceError ? error.code : 'UNEXPECTED', message: messageOf(error) }
      }
    },
  }
}
