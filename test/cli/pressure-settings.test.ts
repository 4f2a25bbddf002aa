import { Command } from 'commander'
import { expect, test } from 'vitest'
import { addOptions } from '../../src/cli/add-options.ts'
import { PRESSURE_OPTIONS } from '../../src/cli/pressure-options.ts'
import { defaultPressure, pressureSettings } from '../../src/cli/pressure-settings.ts'

function parse(flags) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} })
  return pressureSettings(
    addOptions(command, PRESSURE_OPTIONS).parse(flags.split(' '), { from: 'user' }).opts(),
  )
}

test.each([
  ['--batch-size 200', { minBatch: 200, maxBatch: 200 }],
  ['--max-batch 10', { minBatch: 10, maxBatch: 10 }],
  ['--pause-at 90% --resume-at 5%', { pauseShare: 0.9, resumeShare: 0.05 }],
])('takes %s', (flags, settings) => {
  expect(parse(flags)).toEqual({ ...defaultPressure(), ...settings })
})

test.each([
  ['--batch-size 200 --max-batch 500', '--batch-size fixes'],
  ['--min-batch 501 --max-batch 500', '--min-batch must not be above'],
  ['--resume-at 80%', '--resume-at must be below'],
  ['--statement-timeout 2s', 'at least twice --lock-timeout'],
  ['--pause-at 0.8', 'from 1% to 100%'],
  ['--record-attempts 1', 'from 2 to 100'],
])('refuses %s', (flags, message) => {
  expect(() => parse(flags)).toThrow(message)
})
