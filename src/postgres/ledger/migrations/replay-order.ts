/** In the order of a replay, so that each page of one reads only its own dead letters. */
export const REPLAY_ORDER: string = `drop index millrace.dead_letters_to_replay;
create index dead_letters_to_replay on millrace.dead_letters (application, partition, coalesce(replay_of, id), id)
  where replay_requested or retry_at is not null;`
