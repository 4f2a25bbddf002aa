import { tumbling } from 'millrace'
import { windowedTotals } from './windowed-totals.ts'

export default windowedTotals(tumbling('1h', { grace: '1m' }))
