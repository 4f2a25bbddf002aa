import type { ChildProcess } from 'node:child_process'
import { createBirpc } from 'birpc'
import type { Machine } from './machine.ts'
import type { Member } from './member.ts'

/** A message to a process that has just ended is lost, and its caller gives up by itself. */
const ignore = (): void => {}

/** In the supervisor: makes a child a member of the machine, until it ends. */
export function adopt(machine: Machine, index: number, child: ChildProcess): void {
  const remote = createBirpc<Member, object>(
    {},
    { post: (message) => child.send(message, ignore), on: (hear) => child.on('message', hear) },
  )
  machine.members[index] = remote
  child.once('exit', () => {
    machine.members[index] = undefined
    remote.$close()
  })
}

/** In a child: answers its supervisor. */
export function answerSupervisor(member: Member): void {
  createBirpc<object, Member>(member, {
    post: (message) => process.send!(message, undefined, undefined, ignore),
    on: (hear) => process.on('message', hear),
  })
}
