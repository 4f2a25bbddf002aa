/** One stage on one partition number, written `<stage id>-<partition>`. */
export type TaskId = `${number}-${number}`

export function taskId(stage: number, partition: number): TaskId {
  return `${stage}-${partition}`
}

export function parseTaskId(id: TaskId): { stage: number; partition: number } {
  const [stage, partition] = id.split('-')
  return { stage: Number(stage), partition: Number(partition) }
}
