import { readdir } from 'node:fs/promises'

export const SPOOL_FOLDER = 'spool'
export const POINTER_FILE = 'ack.pointer'
export const PLAN_FILE = 'plan.json'

export interface PartitionName {
  topic: string
  partition: number
}

/** Kafka allows only letters, digits, dots, hyphens and underscores in a topic's name. */
export function folderName({ topic, partition }: PartitionName): string {
  return `${topic}-${partition}`
}

export function segmentName(segment: number): string {
  return `segment-${String(segment).padStart(6, '0')}.log`
}

export async function listPartitions(spoolFolder: string): Promise<PartitionName[]> {
  const found = await listMatches(spoolFolder, /^(.+)-(0|[1-9]\d*)$/)
  return found
    .map(([, topic, partition]) => ({ topic: topic!, partition: Number(partition) }))
    .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition)
}

export function listSegments(partitionFolder: string): Promise<number[]> {
  return listNumbers(partitionFolder, /^segment-(\d{6,})\.log$/)
}

export function listSlots(applicationFolder: string): Promise<number[]> {
  return listNumbers(applicationFolder, /^(\d+)$/)
}

/** For `catch`: a file that is not there gives nothing. */
export function ifMissing(error: unknown): undefined {
  const { code } = error as NodeJS.ErrnoException
  if (code !== 'ENOENT' && code !== 'ENOTDIR') throw error
}

async function listNumbers(folder: string, pattern: RegExp): Promise<number[]> {
  return (await listMatches(folder, pattern)).map(([, number]) => Number(number)).sort((a, b) => a - b)
}

async function listMatches(folder: string, pattern: RegExp): Promise<RegExpExecArray[]> {
  const names = (await readdir(folder).catch(ifMissing)) ?? []
  return names.map((name) => pattern.exec(name)).filter((match) => match !== null)
}
