import { expect, test } from 'vitest'
import { calendar } from '../../../src/index.ts'
import { calendarGrid } from '../../../src/operators/windows/calendar-grid.ts'

const iso = (time) => new Date(time).toISOString().slice(0, 16)

test.each([
  ['23 hours', 'day', 'Europe/Berlin', '2025-03-30T12:00', '2025-03-29T23:00', '2025-03-30T22:00'],
  ['25 hours', 'day', 'Europe/Berlin', '2025-10-26T22:59', '2025-10-25T22:00', '2025-10-26T23:00'],
  [
    'midnight skipped',
    'day',
    'America/Sao_Paulo',
    '2018-11-04T03:00',
    '2018-11-04T03:00',
    '2018-11-05T02:00',
  ],
  ['midnight twice', 'day', 'America/Havana', '2024-11-03T04:30', '2024-11-03T04:00', '2024-11-04T05:00'],
  ['last hour twice', 'day', 'America/Sao_Paulo', '2018-02-18T02:30', '2018-02-17T02:00', '2018-02-18T03:00'],
  [
    'back over midnight',
    'day',
    'America/St_Johns',
    '2006-10-29T03:00',
    '2006-10-29T02:30',
    '2006-10-30T03:30',
  ],
  ['before a skipped day', 'day', 'Pacific/Apia', '2011-12-30T09:59', '2011-12-29T10:00', '2011-12-30T10:00'],
  ['after a skipped day', 'day', 'Pacific/Apia', '2011-12-30T10:00', '2011-12-30T10:00', '2011-12-31T10:00'],
  ['half an hour', 'day', 'Australia/Lord_Howe', '2025-04-06T00:00', '2025-04-05T13:00', '2025-04-06T13:30'],
  ['a week', 'week', 'Europe/Berlin', '2025-03-30T21:59', '2025-03-23T23:00', '2025-03-30T22:00'],
  ['a leap month', 'month', 'Asia/Kolkata', '2024-01-31T18:30', '2024-01-31T18:30', '2024-02-29T18:30'],
  ['before 1970', 'month', 'America/New_York', '1969-11-01T04:59', '1969-10-01T04:00', '1969-11-01T05:00'],
])('%s', (_, unit, zone, time, ...bounds) => {
  const grid = calendarGrid(calendar(unit, { zone }))
  const window = grid.firstAt(Date.parse(`${time}Z`))
  expect([iso(grid.startOf(window)), iso(grid.endOf(window))]).toEqual(bounds)
})

test('a week may start on another day', () => {
  const grid = calendarGrid(calendar('week', { zone: 'UTC', weekStart: 'sunday' }))
  expect(iso(grid.startOf(grid.firstAt(Date.UTC(2025, 2, 29))))).toBe('2025-03-23T00:00')
})

test('in every zone, each month of a year starts when the date changes to the first', () => {
  for (const zone of Intl.supportedValuesOf('timeZone')) {
    const grid = calendarGrid(calendar('month', { zone }))
    const day = new Intl.DateTimeFormat('en-US', { timeZone: zone, day: 'numeric' })
    for (let month = 0; month < 12; month++) {
      const start = grid.startOf(grid.firstAt(Date.UTC(2023, month, 15)))
      expect([day.format(start - 1) === '1', day.format(start)], zone).toEqual([false, '1'])
    }
  }
})

test('a time at the edge of what a Date holds is refused', () => {
  expect(() => calendarGrid(calendar('month', { zone: 'UTC' })).firstAt(8.64e15)).toThrow(
    /beyond the calendar/,
  )
})
