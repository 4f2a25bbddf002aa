import { globSync } from 'node:fs'
import { join } from 'node:path'

/** The peers' programs, which are compiled together. */
export const JAVA_SOURCES: string[] = globSync(join(import.meta.dirname, 'java/**/*.java')).sort()
