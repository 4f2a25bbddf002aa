import { readBatch } from '../../src/kafka/record-batch/read.ts'
import type { Cluster } from './cluster.ts'
import type { Partition } from './edges/partition.ts'
import { timeReached, windowDifference } from './window-check.ts'
import type { InputRecord } from './workload/input.ts'
import { type Baton, firstKeyOf, idOf, REMINDER_MS, secondKeyOf } from './workload/relay.ts'

/** Holds the relay's output, as a read-committed reader sees it, against its input. */
export class RelayCheck {
  readonly #cluster: Cluster

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  /** Output has left for good, so this holds at any moment, even after a halt. */
  checkSoFar(): void {
    const batons = this.#cluster.broker.written.flatMap(batonsIn)
    const twice = [...Map.groupBy(batons, idOf)].find(([, copies]) => copies.length > 1)
    if (twice) this.#fail(`the record ${twice[0]} is in the output twice`)
    for (const [key, line] of Map.groupBy(batons, secondKeyOf)) {
      if (line.some(({ second }, at) => second !== at + 1))
        this.#fail(`${key} is numbered ${line.map(({ second }) => second)}`)
    }
    // What took one path through a repartition has kept its order.
    this.#checkRising(batons, (baton) => `${firstKeyOf(baton)} and ${secondKeyOf(baton)}`, 'first')
    const byFirst = batons.toSorted((a, b) => a.first! - b.first!)
    this.#checkRising(byFirst, (baton) => `partition ${baton.partition} and ${firstKeyOf(baton)}`, 'offset')
  }

  checkEnd(): void {
    const { broker, database, scenario } = this.#cluster
    this.checkSoFar()
    const batons = broker.written.flatMap(batonsIn)
    const input = scenario.inputs.flatMap(({ partition, appends, probe }) =>
      [...appends, probe].flatMap(({ records }) => records.map((record) => ({ ...record, partition }))),
    )
    const sound = input.filter((record) => record.value !== null && !isDoomed(record))
    this.#checkSame('the output', batons.map(idOf), sound.map(idOf))
    const updates = database.journal.flat()
    const rows = updates.flatMap(({ writes }) =>
      writes.flatMap(({ table, columns }) => (table === 'batons' ? columns! : [])),
    )
    this.#checkSame(
      'the table',
      rows,
      batons.map((baton) => JSON.stringify(baton)),
    )
    const [dead, doomed] = [updates.flatMap(({ deadLetters }) => deadLetters), input.filter(isDoomed)]
    if (dead.length !== doomed.length)
      this.#fail(`there are ${dead.length} dead letters for ${doomed.length} bad records`)

    const fired = updates.flatMap(({ writes }) => writes.filter(({ table }) => table === 'fired'))
    const due = batons.filter(({ time }) => time! + REMINDER_MS <= timeReached(scenario))
    this.#checkSame(
      'the list of fired timers',
      fired.map(({ columns }) => JSON.parse(columns!).id),
      [...batons.map((baton) => `wall ${idOf(baton)}`), ...due.map((baton) => `event ${idOf(baton)}`)],
    )
    const wrongWindow = windowDifference(this.#cluster, batons)
    if (wrongWindow) this.#fail(wrongWindow)

    // A record that the last stage refused has taken a number in the one before.
    const numbered = input.filter((record) => record.value?.mishap === 'throws downstream').concat(sound)
    for (const [key, line] of Map.groupBy(numbered, ({ value }) => firstKeyOf(value))) {
      const numbers = batons.filter((baton) => firstKeyOf(baton) === key).map(({ first }) => first!)
      if (new Set(numbers).size < numbers.length || numbers.some((number) => number > line.length)) {
        this.#fail(`the ${line.length} records of ${key} are numbered ${numbers}`)
      }
    }
  }

  #checkRising(batons: Baton[], pathOf: (baton: Baton) => string, field: 'first' | 'offset'): void {
    for (const [path, line] of Map.groupBy(batons, pathOf)) {
      const overtaken = line.find((baton, at) => at > 0 && baton[field]! <= line[at - 1][field]!)
      if (overtaken) this.#fail(`the record ${idOf(overtaken)} was overtaken within ${path}`)
    }
  }

  #checkSame(what: string, found: string[], wanted: string[]): void {
    const [odd] = new Set(found).symmetricDifference(new Set(wanted))
    if (odd !== undefined) this.#fail(`${what} ${wanted.includes(odd) ? 'lacks' : 'should not have'} ${odd}`)
    else if (found.length !== wanted.length) this.#fail(`${what} has a record twice`)
  }

  #fail(finding: string): void {
    throw new Error(`results: ${finding}`)
  }
}

function isDoomed({ value }: InputRecord): boolean {
  return typeof value === 'string' || value?.mishap?.startsWith('throws') === true
}

function batonsIn({ stored }: Partition): Baton[] {
  const batons = []
  for (const { batch } of stored) {
    for (const record = batch && readBatch(batch).open(0); record?.next(); ) {
      if (record.valueStart >= 0)
        batons.push(JSON.parse(record.bytes.toString('utf8', record.valueStart, record.valueEnd)))
    }
  }
  return batons
}
