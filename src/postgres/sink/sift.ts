import type { Pipeline } from '../pipeline.ts'
import { quoteText } from '../quote.ts'
import { type Fault, faultOf } from './postgres-sink.ts'
import type { RowsStatement } from './statement-builder.ts'
import { arrayParameters, givenRows, type RowsSql } from './statement-text.ts'

/** With fewer rows, compiling the block costs more than narrowing down from here does. */
export const MIN_SIFTED_ROWS = 32
/** Slicing an array of text walks it from its start. */
export const MAX_SIFTED_ROWS = 2000
/** How many rows are tried at once after a rejection. It grows with the distance from there. */
const FEW_ROWS = 16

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
  { sql, arrays, rows }: RowsStatement,
  hear: (changed: number, faults: [number, Fault][]) => void,
): void {
  // A block takes no parameters and gives no result. The cursor and the setting end with the transaction.
  const declare = `declare millrace_rows no scroll cursor for select ${arrayParameters(sql.columns).join(', ')}`
  pipeline.send({ text: declare, parameters: arrays })
  pipeline.send({ text: `do ${quoteText(blockText(sql, rows))}` })
  const check = ([answer]: { sifted: Sifted }[]): void => {
    const { changed, rejected } = answer!.sifted
    hear(
      changed,
      rejected.map((error) => [error.place - 1, faultOf(error)]),
    )
  }
  pipeline.send({ text: "select current_setting('millrace.sifted')::json as sifted" }, { check })
}

function blockText({ columns, text, effect }: RowsSql, rows: number): string {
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
  low int := 1; high int; suspects_end int := 0; last_rejected int := 0; done int; changed int := 0;
  rejected json[] := '{}'; message text; detail text; broken text;
begin
  fetch source into ${columns.map((_, index) => `a${index}`).join(', ')};
  close source;
  perform set_config('plan_cache_mode', 'force_generic_plan', true);
  while low <= ${rows} loop
    high := case when low <= suspects_end then (low + suspects_end) / 2
      else least(${rows}, low - 1 + greatest(${FEW_ROWS}, (low - last_rejected) / 8)) end;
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
      last_rejected := low;
      low := low + 1;
    end;
  end loop;
  perform set_config('plan_cache_mode', planning, true),
    set_config('millrace.sifted', json_build_object('changed', changed, 'rejected', rejected)::text, true);
end`
}
