/** What an operator has set on running workers, in place of their options and their topology's. */
export interface Tuning {
  batchSize?: number
  /** Records a second, by topic. Only a source that has a rate takes another. */
  rates?: Record<string, number>
}
