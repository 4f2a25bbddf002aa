import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { FileOptions } from '../../dsl/feeds/file-options.ts'

export interface ReadOptions extends FileOptions {
  /** Gives CSV cells their types. Without it, all are text. */
  schema?: StandardSchemaV1 | undefined
  /** A field that is wanted beside the schema's. */
  keyField?: string | undefined
  /** The largest JSON record. */
  recordMib: number
  /** An option as the user writes it, for messages. */
  spell(option: keyof FileOptions, value: string): string
}
