import { FILLS_ROWS, fingerprintSql } from './fingerprint.ts'

/** The type of attribute `a`, then each type below it: the base of a domain, the element of an array. */
const TYPE_CHAIN = `
  with recursive chain(id, depth) as (
    select a.atttypid, 0
    union all
    select case when t.typtype = 'd' then t.typbasetype else t.typelem end, depth + 1
    from chain join pg_type t on t.oid = chain.id
    where t.typtype = 'd' or exists (select from pg_type e where e.oid = t.typelem and e.typarray = t.oid)
  )
  select json_agg(json_build_object(
    'name', format('%I.%I', n.nspname, t.typname),
    'kind', t.typtype,
    'typmod', t.typtypmod,
    'notNull', t.typnotnull,
    'hasDefault', t.typdefault is not null,
    'delimiter', t.typdelim,
    'moneyScale', case when t.oid = 'money'::regtype then scale(0::money::numeric) end
  ) order by depth)
  from chain join pg_type t on t.oid = chain.id join pg_namespace n on n.oid = t.typnamespace`

const COLUMNS = `
  select coalesce(json_agg(json_build_object(
    'name', a.attname,
    'type', format_type(a.atttypid, a.atttypmod),
    'typmod', a.atttypmod,
    'notNull', a.attnotnull,
    'hasDefault', a.atthasdef or a.attidentity <> '',
    'generated', a.attgenerated <> '',
    'alwaysIdentity', a.attidentity = 'a',
    'collation', (
      select format('%I.%I', n.nspname, l.collname)
      from pg_collation l join pg_namespace n on n.oid = l.collnamespace where l.oid = a.attcollation),
    'looseCollation', exists (
      select from pg_collation l
      where not l.collisdeterministic and (l.oid = a.attcollation or l.oid in (
        select k.collid from pg_index i, unnest(i.indkey::int2[], i.indcollation::oid[]) as k(attnum, collid)
        where i.indrelid = c.oid and i.indisunique and k.attnum = a.attnum))),
    'chain', (${TYPE_CHAIN})
  ) order by a.attnum), '[]')
  from pg_attribute a where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped`

/** ON CONFLICT refuses a set of columns if any of the unique indexes on it is deferrable. */
const UNIQUE_KEYS = `
  select coalesce(json_agg(names order by rank), '[]') from (
    select (array_agg(names order by rank))[1] as names, min(rank) as rank
    from (
      select json_agg(a.attname order by k.place) as names, array_agg(k.attnum order by k.attnum) as members,
        i.indimmediate, case when i.indisprimary then 0 else i.indexrelid::int8 end as rank
      from pg_index i
      cross join unnest(i.indkey::int2[]) with ordinality as k(attnum, place)
      join pg_attribute a on a.attrelid = c.oid and a.attnum = k.attnum
      where i.indrelid = c.oid and i.indisunique and i.indisvalid and i.indpred is null
        and i.indexprs is null and k.place <= i.indnkeyatts
      group by i.indexrelid, i.indimmediate, i.indisprimary
    ) as indexes
    group by members having bool_and(indimmediate)
  ) as keys`

/** Each CHECK, and each foreign key to another table, as a condition on a row named `screened`. */
const SCREENS = `
  select coalesce(json_agg(json_build_object('columns', names, 'test', case contype
    when 'c' then pg_get_expr(conbin, conrelid)
    else format('not (%s) is not null or exists (select from %s as parent where (%s) = (%1$s))',
      own, confrelid::regclass, theirs) end) order by n.oid), '[]')
  from pg_constraint n, lateral (
    select json_agg(a.attname) as names, string_agg(format('screened.%I', a.attname), ', ') as own,
      string_agg('parent.' || quote_ident(p.attname), ', ') as theirs
    from unnest(conkey, confkey) as k(own, theirs)
    join pg_attribute a on a.attrelid = conrelid and a.attnum = k.own
    left join pg_attribute p on p.attrelid = confrelid and p.attnum = k.theirs) as lists
  where conrelid = c.oid and contype in ('c', 'f') and confrelid <> c.oid and conparentid = 0 and names is not null`

const FILLED_BY_TRIGGER = `
  with recursive family(id) as (
    select c.oid
    union all
    select inhrelid from pg_inherits join family on inhparent = family.id where c.relkind = 'p'
  )
  select from pg_trigger join family on tgrelid = family.id where ${FILLS_ROWS}`

/**
 * Describes the table that `$1` names, as JSON text. It is one statement, so that the columns and the
 * fingerprint come from one snapshot.
 */
export const CATALOG_QUERY = `
  select json_build_object(
    'oid', c.oid::int8,
    'name', format('%I.%I', s.nspname, c.relname),
    'columns', (${COLUMNS}),
    'uniqueKeys', (${UNIQUE_KEYS}),
    'parents', array(
      select distinct confrelid::int8 from pg_constraint
      where conrelid = c.oid and contype = 'f'
        and c.oid not in (confrelid, coalesce(pg_partition_root(confrelid)::oid, 0))
      order by 1),
    'can', json_build_object(
      'select', has_any_column_privilege(c.oid, 'select'),
      'insert', has_any_column_privilege(c.oid, 'insert'),
      'update', has_any_column_privilege(c.oid, 'update'),
      'delete', has_table_privilege(c.oid, 'delete')),
    'screens', (${SCREENS}),
    'role', quote_ident(current_user),
    'takesCopy', c.relkind in ('r', 'p') and not c.relhasrules and not c.relrowsecurity,
    'filledByTrigger', exists (${FILLED_BY_TRIGGER}),
    'fingerprint', ${fingerprintSql('c.oid')}
  )::text as description
  from pg_class c join pg_namespace s on s.oid = c.relnamespace
  where c.oid = to_regclass($1::text) and c.relkind in ('r', 'p', 'v', 'f')`

/** A table that the user may have meant by `$1`: its name differs only in case, quotes or schema. */
export const LOOKALIKE_QUERY = `
  select format('%I.%I', s.nspname, c.relname) as name
  from pg_class c join pg_namespace s on s.oid = c.relnamespace
  where c.relkind in ('r', 'p') and s.nspname not in ('millrace', 'information_schema')
    and s.nspname !~ '^pg_' and lower(c.relname::text) = lower(btrim(substring($1::text from '[^.]*$'), '"'))
  order by 1 limit 1`
