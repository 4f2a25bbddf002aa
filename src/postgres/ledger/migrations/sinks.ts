export const SINKS: string = `create table millrace.once (
  application text collate "C",
  name text collate "C",
  id text collate "C",
  seen_at timestamptz not null default now(),
  primary key (application, name, id)
);
create index once_by_age on millrace.once (application, name, seen_at);

-- Every application that writes a table sees its deletes. Two keys may share a hash.
create table millrace.deleted_keys (
  target text collate "C",
  hash bigint,
  id bigint generated always as identity,
  key text[] not null,
  version text not null,
  deleted_at timestamptz not null default now(),
  primary key (target, hash, id)
);

create table millrace.accounts (
  application text collate "C",
  stage integer,
  partition integer,
  account text collate "C",
  outcome text collate "C",
  count bigint not null,
  primary key (application, stage, partition, account, outcome)
) with (fillfactor = 30);`
