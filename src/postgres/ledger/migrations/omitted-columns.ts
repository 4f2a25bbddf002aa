export const OMITTED_COLUMNS: string =
  'create table millrace.omitted_columns (target text collate "C", name text collate "C", primary key (target, name));'
