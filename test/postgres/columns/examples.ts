import { Decimal } from '../../../src/formats/decimal.ts'
import { Instant } from '../../../src/formats/instant.ts'

const circular: unknown[] = []
circular.push(circular)
const UUID = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'

/**
 * By type: the text that Postgres prints, followed by values that must all store it, and the cause of a
 * refusal, followed by values that must all get it.
 */
export const EXAMPLES = {
  smallint: {
    stores: [
      ['7', 7, 7n, '007', '+7', new Decimal('7.0')],
      ['0', 0, -0, '-0'],
      ['-32768', -32768],
    ],
    refuses: [
      [/range/, 32768, -32769n, '32768', 1e300],
      [/fraction/, 1.5, new Decimal('1.5')],
      [/not an integer/, '', '1e3', ' 7', '7.0'],
      [/takes an integer/, Number.NaN, true, [7], new Date(0)],
    ],
  },
  bigint: {
    stores: [
      ['9007199254740993', 9007199254740993n, '9007199254740993', new Decimal('9007199254740993')],
      ['-9223372036854775808', -(2n ** 63n)],
      ['-4294967297', -4294967297, -4294967297n],
    ],
    refuses: [
      [/2\^53/, 2 ** 53],
      [/range/, 2n ** 63n, '9'.repeat(100_000), new Decimal('1e999999999')],
    ],
  },
  'numeric(5,2)': {
    stores: [
      ['1.50', 1.5, '1.50', '01.500', '15e-1', new Decimal(1.5)],
      ['0.00', -0, '-0.00', 0n, '0e9'],
      ['-100.00', -100, '-100.0'],
      ['NaN', 'NaN'],
    ],
    refuses: [
      [/2 decimal places/, 1.005, 0.1 + 0.2, '1e-999999999'],
      [/less than 10\^3/, 1000, '1e999999999'],
      [/not a decimal/, '0x10', '1,5', '', 'Infinity'],
      [/not NaN/, Number.NaN],
    ],
  },
  numeric: {
    inexact: true,
    stores: [
      ['27.100', '27.100'],
      ['0.0000001', 1e-7],
      ['Infinity', 'Infinity'],
    ],
    refuses: [
      [/less than/, '1e131072'],
      [/decimal places/, '1e-16384'],
    ],
  },
  real: {
    stores: [
      ['0.1', 0.1, '0.10', Math.fround(0.1)],
      ['NaN', Number.NaN, 'NaN'],
      ['-Infinity', -Infinity, '-Infinity'],
    ],
    refuses: [
      [/rounded/, 16777217, 1 / 3, 1e-50],
      [/too large/, 1e39],
    ],
  },
  'double precision': {
    stores: [
      ['0.1', 0.1, new Decimal('0.10000000000000001')],
      ['-0', -0],
      ['9.007199254740992e+15', 2n ** 53n],
    ],
    refuses: [
      [/rounded/, 2n ** 53n + 1n, '1e-400'],
      [/too large/, new Decimal('1e400')],
    ],
  },
  text: {
    stores: [
      ['7', 7, 7n, '7', new Decimal(7)],
      ['', ''],
    ],
    refuses: [
      [/NUL/, 'a\0b'],
      [/surrogate/, '\ud83d'],
      [/takes a string/, {}, [], true, new Date(0), Buffer.from('a'), Number.NaN],
    ],
  },
  'varchar(3)': {
    stores: [
      ['🙂🙂🙂', '🙂🙂🙂'],
      ['a ', 'a '],
    ],
    refuses: [[/over 3/, 'abcd', 'abc ', 1234]],
  },
  'char(3)': { stores: [['a', 'a', 'a ', 'a     ']], refuses: [[/over 3/, ' abc']] },
  name: { stores: [['é', 'é']], refuses: [[/over 63/, 'é'.repeat(32)]] },
  '"char"': { stores: [['a', 'a']], refuses: [[/over 1/, 'ab', 'é']] },
  boolean: {
    stores: [
      ['true', true, 'true'],
      ['false', false, 'false'],
    ],
    refuses: [[/true or false/, 1, 'no']],
  },
  uuid: {
    stores: [[UUID, UUID, UUID.toUpperCase(), `{${UUID}}`, UUID.replaceAll('-', '')]],
    refuses: [[/not a UUID/, `${UUID}\n`, `{${UUID}`, UUID.slice(1)]],
  },
  bytea: {
    stores: [['\\x00ff5c', Buffer.from([0, 255, 92]), Uint8Array.of(1, 0, 255, 92).subarray(1)]],
    refuses: [[/Buffer/, 'abc', [1]]],
  },
  date: {
    stores: [
      ['2024-02-29', '2024-02-29', new Date('2024-02-29')],
      ['-infinity', '-infinity'],
    ],
    refuses: [
      [/no such day/, '2023-02-29', '2024-13-01', '0000-01-01'],
      [/not an ISO date/, 'today', '01/02/2024', '2024-01-01T10:00:00Z'],
      [/midnight/, new Date(1)],
      [/not a number/, 19000],
    ],
  },
  'time(3)': {
    stores: [
      ['13:45:00', '13:45', '13:45:00.000000000'],
      ['24:00:00', '24:00'],
    ],
    refuses: [
      [/3 digits/, '13:45:00.0001'],
      [/no such time/, '23:59:60', '24:00:01'],
      [/would drop/, '13:45Z'],
      [/not an ISO/, 'now'],
    ],
  },
  timetz: {
    stores: [
      ['13:45:00-07:30', '13:45-0730', '13:45:00-07:30'],
      ['13:45:00+00', '13:45Z', '13:45-00'],
    ],
    refuses: [[/no time zone/, '13:45']],
  },
  timestamp: {
    stores: [['2024-01-31 00:00:00', '2024-01-31', '2024-01-31 00:00', new Date('2024-01-31T00:00Z')]],
    refuses: [
      [/would drop/, '2024-01-31T10:00:00+07:00', '2024-01-31T10:00:00Z'],
      [/no unit/, 1.7e12, 1n],
    ],
  },
  timestamptz: {
    stores: [
      [
        '2024-01-31 12:00:35.123897+07',
        '2024-01-31T05:00:35.123897Z',
        '2024-01-31 12:00:35.123897000+07',
        '2024-01-30t23:30:35,123897-0530',
      ],
      ['1970-01-01 06:59:59.999+07', new Date(-1), '1969-12-31T23:59:59.999Z'],
      ['1970-01-01 06:59:59.999001+07', new Instant(-1, 1), '1969-12-31T23:59:59.999001Z'],
      ['10000-01-01 06:59:59.999999+07', '9999-12-31T23:59:59.999999Z'],
      ['0001-12-31 23:00:00+07 BC', '0001-01-01T00:00:00+08:00'],
      ['infinity', 'infinity'],
    ],
    refuses: [
      [/not an ISO/, 'yesterday', 'now', '1700000000'],
      [/no time zone/, '2024-01-31T10:00:00', '2024-01-31'],
      [/6 digits/, '2024-01-31T10:00:00.1234567Z'],
      [/invalid Date/, new Date(Number.NaN)],
      [/4714 BC/, new Date(-8e15)],
      [/offset/, '2024-01-31T10:00+16'],
    ],
  },
  'timestamptz(0)': {
    stores: [['1970-01-01 07:00:01+07', new Date(1000)]],
    refuses: [[/0 digits/, new Date(1), new Instant(0, 1), '2024-01-31T10:00:00.5Z']],
  },
  interval: {
    inexact: true,
    stores: [
      [
        '1 year 2 mons 10 days 04:05:06.000007',
        'P1Y2M1W3DT4H5M6.000007S',
        '1 year 2 mons 10 days 04:05:06.000007',
      ],
      ['-01:30:00', '-PT1.5H', '-90 minutes', '-1:30'],
    ],
    refuses: [
      [/with units/, 90],
      [/not an interval/, '90', '5m', 'P', '', '1 day ago'],
      [/fraction/, 'P0.5M'],
      [/6 digits/, 'PT0.0000001S'],
      [/too long/, 'P3000000000D'],
    ],
  },
  'interval year': {
    inexact: true,
    stores: [['2 years', 'P24M']],
    refuses: [[/whole years/, 'P13M', 'P1YT1S']],
  },
  'interval day to minute': {
    inexact: true,
    stores: [['1 day 00:01:00', 'P1DT60S']],
    refuses: [[/whole minutes/, 'PT61S']],
  },
  'interval(1)': { inexact: true, stores: [['00:00:00.5', '500 ms']], refuses: [[/1 digits/, '550 ms']] },
  jsonb: {
    inexact: true,
    stores: [
      [
        '{"a": [9007199254740993, 0.10000000000000000001]}',
        { a: [9007199254740993n, new Decimal('0.10000000000000000001')], b: undefined },
      ],
      ['[1, 2]', [1, 2]],
      ['"[1]"', '[1]'],
      ['"1970-01-01T00:00:00.000Z"', new Date(0)],
      ['{"__proto__": null}', JSON.parse('{"__proto__":null}')],
    ],
    refuses: [
      [/NUL/, ['\0'], { '\0': 1 }],
      [/surrogate/, '\ud83d'],
      [
        /no form for/,
        [undefined],
        new Array(1),
        { a: Number.NaN },
        new Map(),
        [new Set()],
        Buffer.from('a'),
        { f() {} },
        new Error('a'),
      ],
      [/invalid Date/, [new Date(Number.NaN)]],
      [/circular/, circular],
    ],
  },
  json: {
    inexact: true,
    stores: [['{"b":"\\u0000\\ud83d","a":1}', { b: '\0\ud83d', a: 1 }]],
    refuses: [[/Infinity/, [Infinity]]],
  },
  mood: { stores: [['so so', 'so so']], refuses: [[/NUL/, '\0']] },
  code: {
    stores: [['abc', 'abc']],
    refuses: [
      [/over 3/, 'abcd'],
      [/NOT NULL/, null],
    ],
  },
  'integer[]': {
    stores: [
      ['{1,NULL}', [1, null], ['01', null]],
      ['{}', []],
      [
        '{{1,2},{3,4}}',
        [
          [1, 2],
          [3, 4],
        ],
      ],
    ],
    refuses: [
      [/same length/, [[1], [2, 3]], [1, [2]], [[1], 2], [[]]],
      [/one element/, [1.5], [undefined]],
      [/takes an array/, '{1}'],
      [/6 dimensions/, circular],
    ],
  },
  'text[]': {
    stores: [['{"a,b",NULL,"NULL","","\\"\\\\"}', ['a,b', null, 'NULL', '', '"\\']]],
    refuses: [[/NUL/, ['\0']]],
  },
  'varchar(3)[]': { stores: [['{abc}', ['abc']]], refuses: [[/over 3/, ['abcd']]] },
  'code[]': { stores: [['{abc}', ['abc']]], refuses: [[/over 3/, ['abcd']]] },
  'jsonb[]': {
    inexact: true,
    stores: [['{"[1, 2]",3}', [[1, 2], 3]]],
    refuses: [[/no form/, [[undefined]]]],
  },
  'box[]': {
    inexact: true,
    stores: [['{(1,1),(0,0);(2,2),(0,0)}', ['(1,1),(0,0)', '(2,2),(0,0)']]],
    refuses: [[/takes a string/, [{}]]],
  },
  'bit(3)': { inexact: true, stores: [['101', '101']], refuses: [[/takes a string/, true]] },
  inet: { inexact: true, stores: [['192.0.2.1/24', '192.0.2.1/24']], refuses: [[/takes a string/, {}]] },
}
