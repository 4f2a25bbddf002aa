export function sum(values: Iterable<number>): number {
  return Iterator.from(values).reduce((total, value) => total + value, 0)
}

/** The nearest-rank percentile. */
export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? Number.NaN
}

/** The least-squares slope of `y` against `x`. */
export function slope<Point>(
  points: Point[],
  x: (point: Point) => number,
  y: (point: Point) => number,
): number {
  const meanX = sum(points.map(x)) / points.length
  const meanY = sum(points.map(y)) / points.length
  const covariance = sum(points.map((point) => (x(point) - meanX) * (y(point) - meanY)))
  return covariance / sum(points.map((point) => (x(point) - meanX) ** 2))
}
