export const WORKERS: string = `-- Reports are written again within seconds, so they need no WAL. Unlike jsonb, json takes any key's text.
create unlogged table millrace.workers (
  application text collate "C",
  worker text collate "C",
  report json not null,
  reported_at timestamptz not null default now(),
  primary key (application, worker)
) with (fillfactor = 30);`
