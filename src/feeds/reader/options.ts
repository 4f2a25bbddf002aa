import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { FileOptions } from '../../dsl/feeds/file-options.ts'
import type { Piece } from './row.ts'

export interface ReadOptions extends FileOptions {
  /** Gives CSV cells their types. Without it, all are text. */
  schema?: StandardSchemaV1 | undefined
  /** A field that is wanted beside the schema's. */
  keyField?: string | undefined
  /** The largest JSON record. */
  recordMib: number
  /** Awaited before a last row that may have been cut, since nothing shows that it has ended. */
  beforeOpenEnd?(last: Piece[]): Promise<void>
  /** An option as the user writes it, for messages. */
  spell(option: keyof FileOptions, value: string): string
}
