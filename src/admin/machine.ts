import type { WorkerReport } from '../report/report.ts'
import { ifSoon, type Member } from './member.ts'

export interface Present {
  member: Member
  report: WorkerReport
}

/** The workers behind one port, by their number. One that is being started again has no member. */
export class Machine {
  readonly members: (Member | undefined)[]

  constructor(members: (Member | undefined)[]) {
    this.members = members
  }

  /** Those that answer. */
  async present(): Promise<Present[]> {
    const found = await Promise.all(
      this.members.map(async (member) => {
        const report = await ifSoon(member?.report())
        return member && report ? [{ member, report }] : []
      }),
    )
    return found.flat()
  }

  async isReady(): Promise<boolean> {
    return (await this.present()).filter(({ report }) => report.isReady).length === this.members.length
  }
}
