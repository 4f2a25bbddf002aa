const LSN_IN_SEQUENCE = /"(\d{1,20})"[^"]*$/
const BINLOG_NUMBER = /\.(\d{1,10})$/

/** The place of a change in its database's log, from the `source` block of Postgres, MySQL or MariaDB. */
export function positionOf(source: Record<string, unknown>): bigint | null {
  const { lsn, sequence, file, pos, row } = source
  if (isWhole(lsn)) return BigInt(lsn)
  if (source.connector === 'postgresql' && typeof sequence === 'string') {
    // A row of an incremental snapshot has no LSN of its own, only those of the stream around it.
    const last = LSN_IN_SEQUENCE.exec(sequence)?.[1]
    return last === undefined ? null : BigInt(last)
  }
  const fileNumber = typeof file === 'string' ? BINLOG_NUMBER.exec(file)?.[1] : undefined
  if (fileNumber === undefined || !isWhole(pos) || !isWhole(row)) return null
  return (BigInt(fileNumber) << 96n) + (BigInt(pos) << 32n) + BigInt(row)
}

/**
 * The position of a snapshot's row. A Postgres transaction that is open when the snapshot begins is not in it,
 * yet its changes have lower LSNs. So snapshots rank below all changes, and among themselves by LSN.
 */
export function belowStream(source: Record<string, unknown>): bigint | null {
  const position = positionOf(source)
  const mayMiss = source.connector === 'postgresql' && source.snapshot !== 'incremental'
  return mayMiss && position !== null ? position - 2n ** 63n : position
}

function isWhole(value: unknown): value is number | bigint {
  return typeof value === 'bigint' || Number.isSafeInteger(value)
}
