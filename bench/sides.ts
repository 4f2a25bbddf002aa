/** How each side is named in reports. */
export const SIDE_NAMES = { millrace: 'Millrace', streams: 'Kafka Streams' }

export type Side = keyof typeof SIDE_NAMES
