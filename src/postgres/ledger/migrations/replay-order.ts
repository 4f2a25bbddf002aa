/**
 * In the order of a replay, so that each page of one reads only its own dead letters. The earlier index stays, since
 * dropping it would wait for any backup, with every worker behind it.
 */
export const REPLAY_ORDER: string = `create index dead_letters_in_replay_order
  on millrace.dead_letters (application, partition, coalesce(replay_of, id), id)
  where replay_requested or retry_at is not null;`
