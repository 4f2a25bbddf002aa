/// <reference types="node" preserve="true" />

export type { DecodedRecord } from '../embedded/decoded-records.ts'
export type { DeadLetter } from '../engine/ports/ledger.ts'
export { type TestDriver, testDriver } from './driver.ts'
export type { DriverOptions, RestartOptions, TestSettings } from './options.ts'
export type { TestRecord } from './records.ts'
