export const TUNINGS: string =
  'create table millrace.tunings (application text primary key, tuning jsonb not null);'
