-- Checks, and the indexes that have more to them than pg_index says. $1: the OIDs of one chunk of tables.
-- From version 18, a NOT NULL that is not valid yet is a constraint too, of the type 'n'.
SELECT conrelid, contype, CASE WHEN contype IN ('c', 'n') THEN oid ELSE conindid END, conname,
       convalidated, {conenforced}, condeferrable, condeferred,
       CASE WHEN contype = 'n' THEN (SELECT quote_ident(attname) || ' IS NOT NULL' FROM pg_attribute
                                     WHERE attrelid = conrelid AND attnum = conkey[1]) END,
       conexclop::regoper[]::text[]
FROM pg_constraint
WHERE conrelid = ANY ((SELECT $1)::oid[])
  AND (contype IN ('c', 'x') OR contype = 'n' AND NOT convalidated OR contype IN ('p', 'u') AND condeferrable)
