import { session } from 'millrace'
import { windowedTotals } from './windowed-totals.ts'

export default windowedTotals(session('5m', { grace: '1m' }))
