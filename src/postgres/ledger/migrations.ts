import { FOUNDATION } from './migrations/foundation.ts'

/** Millrace's own tables. Migration N is at index N - 1. One that has been released never changes. */
export const MIGRATIONS: string[] = [FOUNDATION]
