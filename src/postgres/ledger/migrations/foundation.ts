export const FOUNDATION: string = `create schema if not exists millrace;

create table millrace.migrations (
  version integer primary key,
  applied_at timestamptz not null default now()
);

create table millrace.setups (
  application text,
  digest text,
  sql text not null,
  applied_at timestamptz not null default now(),
  primary key (application, digest)
);

create table millrace.plans (
  application text primary key,
  plan jsonb not null
);

-- Every commit updates its task's row, so pages keep room for the new versions.
create table millrace.tasks (
  application text collate "C",
  stage integer,
  partition integer,
  commit_id text not null,
  revision integer not null,
  positions jsonb not null,
  stream_time bigint not null default -1,
  state_id text not null,
  log_bytes bigint not null default 0,
  snapshot_id text,
  snapshot_label text,
  snapshot_chunks integer not null default 0,
  snapshot_bytes bigint not null default 0,
  dropped bigint not null default 0,
  committed_at timestamptz not null default now(),
  primary key (application, stage, partition)
) with (fillfactor = 30);

create table millrace.changelog (
  application text collate "C",
  stage integer,
  partition integer,
  seq bigint,
  commit_id text not null,
  parent_id text not null,
  bytes integer not null,
  changes bytea not null,
  primary key (application, stage, partition, seq)
);

create table millrace.snapshots (
  application text collate "C",
  stage integer,
  partition integer,
  snapshot text collate "C",
  chunk integer,
  bytes integer not null,
  entries bytea not null,
  primary key (application, stage, partition, snapshot, chunk)
);

-- Blobs arrive compressed.
alter table millrace.changelog alter changes set storage external;
alter table millrace.snapshots alter entries set storage external;

create table millrace.dead_letters (
  id bigint generated always as identity,
  application text,
  topic text not null,
  topic_id text not null,
  partition integer not null,
  "offset" bigint not null,
  "timestamp" bigint not null,
  key bytea,
  value bytea,
  headers bytea not null,
  step text not null,
  code text not null,
  reason text not null,
  created_at timestamptz not null default now(),
  primary key (application, id)
);

-- A pause of every topic has the topic '', and one of every partition the partition -1.
create table millrace.holds (
  application text,
  kind text check (kind in ('pause', 'flood')),
  topic text,
  partition integer,
  topic_id text,
  "offset" bigint,
  waived boolean not null default false,
  primary key (application, kind, topic, partition)
);

create table millrace.audit (
  id bigint generated always as identity primary key,
  application text not null,
  action text not null,
  details jsonb not null,
  role text not null default current_user,
  created_at timestamptz not null default now()
);`
