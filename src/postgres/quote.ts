import pg from 'pg'

export const quoteName: (name: string) => string = pg.escapeIdentifier
export const quoteText: (text: string) => string = pg.escapeLiteral
