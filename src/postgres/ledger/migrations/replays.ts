export const REPLAYS: string = `alter table millrace.dead_letters
  add rerun bytea,
  add replay_of bigint,
  add replay_requested boolean not null default false,
  add replay_obstacle text,
  add holds_key boolean not null default false,
  add discarded boolean not null default false,
  add waits_until bigint,
  add retry_at bigint,
  add row_table text collate "C",
  add row_hash integer,
  add row_key bytea,
  add overtaken boolean not null default false;
create index dead_letters_to_replay on millrace.dead_letters (application, topic, partition)
  where replay_requested or retry_at is not null;
create index dead_letters_by_row on millrace.dead_letters (application, row_table, row_hash)
  where row_hash is not null and not overtaken;`
