import { hopping } from 'millrace'
import { windowedTotals } from './windowed-totals.ts'

export default windowedTotals(hopping('1h', { advance: '15m', grace: '1m' }))
