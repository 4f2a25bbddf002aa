type Log = (fields: object, message: string) => void

/** The part of pino that Millrace uses. Neither fields nor messages hold payloads or passwords. */
export interface Logger {
  debug: Log
  info: Log
  warn: Log
  error: Log
}
