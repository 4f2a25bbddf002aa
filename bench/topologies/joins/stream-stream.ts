import { isMarker, joining } from './joining.ts'

// Orders for even products meet those for odd ones. A marker is on both sides, and so meets itself.
export default joining((orders) => {
  const side = (parity: number) =>
    orders.filter(({ product }, key) => product % 2 === parity || isMarker(key))
  return side(0).join(
    'join',
    side(1),
    (left, right) => ({
      position: Math.max(left.position, right.position),
      cents: left.cents,
      other: right.cents,
    }),
    { within: '5m', grace: '1s' },
  )
})
