export const OUTBOX: string = `alter table millrace.tasks add claim_seq bigint not null default 0;

-- Rows live for moments, so vacuum comes early and at full speed. Giving pages back would lock the table.
create table millrace.outbox (
  application text collate "C",
  stage integer,
  partition integer,
  seq bigint,
  commit_id text not null,
  records integer not null,
  batches bytea not null,
  primary key (application, stage, partition, seq)
) with (
  autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 500, autovacuum_vacuum_cost_delay = 0,
  vacuum_truncate = false,
  toast.autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_threshold = 500,
  toast.autovacuum_vacuum_cost_delay = 0, toast.vacuum_truncate = false
);

-- Batches arrive compressed.
alter table millrace.outbox alter batches set storage external;

create table millrace.outbox_marks (
  application text collate "C",
  stage integer,
  partition integer,
  removed_id text not null,
  standing text not null check (standing in ('sound', 'disputed', 'waived')),
  primary key (application, stage, partition)
) with (fillfactor = 30);`
