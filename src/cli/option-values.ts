import parseBytes from 'bytes'
import { InvalidArgumentError } from 'commander'
import parseMs from 'ms'
import { parseIsoTime } from '../queries/iso-time.ts'

export type Parse<T> = (text: string) => T

export const anyText: Parse<string> = (text) => text

export function oneOf<const T extends string>(...choices: T[]): Parse<T> {
  return (text) => {
    const choice = choices.find((each) => each.toLowerCase() === text.toLowerCase())
    if (choice === undefined) throw new InvalidArgumentError(`It must be one of ${choices.join(', ')}.`)
    return choice
  }
}

export const yesOrNo: Parse<boolean> = (text) => oneOf('true', 'false')(text) === 'true'

export function count(most: number, least = 1): Parse<number> {
  return (text) => {
    if (/^(0|[1-9]\d*)$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`)
  }
}

/** Gives a share of 1. */
export const percent: Parse<number> = (text) => {
  if (/^([1-9]\d?|100)%$/.test(text)) return Number.parseInt(text, 10) / 100
  throw new InvalidArgumentError('It must be from 1% to 100%.')
}

/** Gives milliseconds. */
export function duration(least: string, most: string): Parse<number> {
  return measure((text) => parseMs(text as parseMs.StringValue), least, most)
}

/** Gives bytes. */
export function size(least: string, most: string): Parse<number> {
  return measure((text) => parseBytes(text) ?? Number.NaN, least, most)
}

function measure(parse: Parse<number>, least: string, most: string): Parse<number> {
  return (text) => {
    const value = /^[\d.]+ ?[a-z]+$/i.test(text) ? Math.round(parse(text)) : Number.NaN
    if (value >= parse(least) && value <= parse(most)) return value
    throw new InvalidArgumentError(`It must have a unit, and lie between ${least} and ${most}.`)
  }
}

export const brokerList: Parse<string[]> = (text) => {
  const brokers = text.split(',').map((broker) => broker.trim())
  if (brokers.every((broker) => /^[^\s/]+:\d{1,5}$/.test(broker))) return brokers
  throw new InvalidArgumentError('It must be host:port, or several of those with commas between.')
}

export const timeOrAge: Parse<Date> = (text) => {
  const time = /^\d{4}-/.test(text) ? parseIsoTime(text) : Date.now() - duration('1s', '36500d')(text)
  if (Number.isNaN(time)) throw new InvalidArgumentError('It must be a date, or an ISO time with its offset.')
  return new Date(time)
}
