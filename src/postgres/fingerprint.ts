/** Picks the enabled BEFORE INSERT row triggers from `pg_trigger`. They run before NOT NULL is checked. */
export const FILLS_ROWS = `tgtype & 7 = 7 and tgenabled in ('O', 'A')`

/**
 * An SQL expression for the `fingerprint` of the table whose oid `oidExpression` gives. It changes with
 * the definition of any column, and when the table is dropped. It reads two catalog indexes.
 */
export function fingerprintSql(oidExpression: string): string {
  // The oid is bound first, so that no catalog column can capture a name in the caller's expression.
  return `(select encode(sha256(convert_to(concat(
      (select string_agg(
          (attname, atttypid, atttypmod, attnotnull, atthasdef, attidentity, attgenerated, attcollation)::text,
          '' order by attnum)
        from pg_catalog.pg_attribute where attrelid = subject.id and attnum > 0 and not attisdropped),
      exists (select from pg_catalog.pg_trigger where tgrelid = subject.id and ${FILLS_ROWS})
    ), 'UTF8')), 'hex')
    from (select (${oidExpression})::oid) as subject(id))`
}
