import type { MirroredOffset, Offer } from '../../engine/ports/group.ts'
import type { Logger } from '../../engine/ports/logger.ts'
import type { TaskId } from '../../plan/task-id.ts'

/** What the membership thread answers with yes or no. */
export type Question =
  | { kind: 'confirm'; task: TaskId }
  | { kind: 'mirror'; offsets: MirroredOffset[] }
  | { kind: 'hasOthers' }
  | { kind: 'leave' }

/** A message to the membership thread. */
export type ToThread =
  | { kind: 'join' | 'update'; offer: Offer }
  | { kind: 'alive' }
  | { kind: 'ask'; id: number; question: Question }

/** A message from the membership thread. They arrive in order, so no answer overtakes an assignment. */
export type FromThread =
  | { kind: 'assigned'; tasks: TaskId[] }
  | { kind: 'answer'; id: number; yes: boolean }
  | { kind: 'log'; level: keyof Logger; fields: object; message: string }
