import { RELEASES } from './released/fixture.ts'
import { testGoingOnFrom } from './released/going-on.ts'

testGoingOnFrom(RELEASES.slice(0, -1))
