import type { Table } from '../catalog.ts'
import type { Column } from '../column.ts'
import type { Pipeline } from '../pipeline.ts'
import { quoteName, quoteText } from '../quote.ts'
import { type Fault, faultOf } from './postgres-sink.ts'
import type { RowsStatement } from './statement-builder.ts'
import { arrayParameters, givenRows, type RowsSql } from './statement-text.ts'

/** With fewer rows, compiling the block costs more than narrowing down from here does. */
export const MIN_SIFTED_ROWS = 32
/** Slicing an array of text walks it from its start. */
export const MAX_SIFTED_ROWS = 2000
/** How many rows are tried at once after a rejection that was not foreseen. */
const FEW_ROWS = 16
/** Later it is this part of the distance from there. */
const GROWTH = 8

interface Sifted {
  changed: number
  rejected: { place: number; code: string; message: string; detail: string }[]
}

/**
 * Writes a statement's rows but for those that the server rejects, which it finds by halving in a PL/pgSQL block:
 * each try then costs no round trip and no plan. `hear` gets how many took effect, and the faults by index.
 */
export function sendSifted(
  pipeline: Pipeline,
  table: Table,
  { sql, arrays, rows }: RowsStatement,
  hear: (changed: number, faults: [number, Fault][]) => void,
): void {
  // A block takes no parameters and gives no result. The cursor and the setting end with the transaction.
  const declare = `declare millrace_rows no scroll cursor for select ${arrayParameters(sql.columns).join(', ')}`
  pipeline.send({ text: declare, parameters: arrays })
  pipeline.send({ text: `do ${quoteText(blockText(table, sql, rows))}` })
  const check = ([answer]: { sifted: Sifted }[]): void => {
    const { changed, rejected } = answer!.sifted
    hear(
      changed,
      rejected.map((error) => [error.place - 1, faultOf(error)]),
    )
  }
  pipeline.send({ text: "select current_setting('millrace.sifted')::json as sifted" }, { check })
}

/**
 * Finds the rows that look set to break a constraint, which are then tried alone with no halving. It is only a
 * guess: every row is still written, and the server judges it.
 */
function screenText({ screens }: Table, columns: Column[]): string {
  const tests = screens.filter((screen) =>
    screen.columns.every((name) => columns.some((each) => each.name === name)),
  )
  if (tests.length === 0) return ''
  const cells = columns.map(
    (column, index) => `${column.cast(`given.c${index}`)} as ${quoteName(column.name)}`,
  )
  return `begin
    foreseen := array(select millrace_place
      from (select row_number() over () as millrace_place, ${cells.join(', ')}
        from ${givenRows(columns.map((_, index) => `sift.a${index}`))} as given) as screened
      where not (${tests.map(({ test }) => `(${test})`).join(' and ')}) order by 1);
    if foreseen <> '{}' then last_surprise := -${GROWTH} * ${MAX_SIFTED_ROWS}; end if;
  exception when others then null;
  end;`
}

function blockText(table: Table, { columns, text, effect }: RowsSql, rows: number): string {
  const statement = text(givenRows(columns.map((_, index) => `sift.a${index}[sift.low:sift.high]`)))
  const write = {
    all: `${statement}; done := high - low + 1`,
    count: `${statement}; get diagnostics done = row_count`,
    result: `${statement} into done`,
  }[effect]
  return `#variable_conflict use_column
<<sift>> declare
  ${columns.map(({ wire }, index) => `a${index} ${wire.name}[];`).join(' ')}
  source refcursor := 'millrace_rows'; planning text := current_setting('plan_cache_mode');
  low int := 1; high int; suspects_end int := 0; last_surprise int := 0; done int; changed int := 0;
  foreseen int[] := '{}'; ahead int := 1;
  rejected json[] := '{}'; message text; detail text; broken text;
begin
  fetch source into ${columns.map((_, index) => `a${index}`).join(', ')};
  close source;
  ${screenText(table, columns)}
  perform set_config('plan_cache_mode', 'force_generic_plan', true);
  while low <= ${rows} loop
    while foreseen[ahead] < low loop ahead := ahead + 1; end loop;
    high := case when low <= suspects_end then (low + suspects_end) / 2
      when foreseen[ahead] = low then low
      else least(${rows}, foreseen[ahead] - 1, low - 1 + greatest(${FEW_ROWS}, (low - last_surprise) / ${GROWTH})) end;
    begin
      ${write};
      changed := changed + done;
      low := high + 1;
    exception when data_exception or integrity_constraint_violation or program_limit_exceeded or plpgsql_error then
      suspects_end := high;
      continue when low < high;
      get stacked diagnostics message = message_text, detail = pg_exception_detail, broken = constraint_name;
      -- It may be a missing partition, which only the client can tell.
      if sqlstate = '23514' and broken = '' then raise; end if;
      rejected := rejected || json_build_object('place', low, 'code', sqlstate, 'message', message, 'detail', detail);
      if foreseen[ahead] is distinct from low then last_surprise := low; end if;
      low := low + 1;
    end;
  end loop;
  perform set_config('plan_cache_mode', planning, true),
    set_config('millrace.sifted', json_build_object('changed', changed, 'rejected', rejected)::text, true);
end`
}
