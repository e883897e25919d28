-- Checks, and the indexes that have more to them than pg_index says. $1: the OIDs of one chunk of tables.
-- From version 18, a NOT NULL that is not valid yet is a constraint too, of the type 'n'.
SELECT conrelid, contype, CASE WHEN contype IN ('c', 'n') THEN oid ELSE conindid END, conname,
       convalidated, {conenforced}, condeferrable, condeferred,
       CASE WHEN contype = 'n' THEN (SELECT quote_ident(attname) || ' IS NOT NULL' FROM pg_attribute
                                     WHERE attrelid = conrelid AND attnum = conkey[1]) END,
       conexclop::regoper[]::text[], comment
FROM pg_constraint k,
LATERAL (SELECT (SELECT description FROM pg_description WHERE objoid = k.oid AND classoid = k.tableoid) AS comment OFFSET 0) AS d
WHERE conrelid = ANY ((SELECT $1)::oid[])
  AND (contype IN ('c', 'x', 'u', 'p') OR contype = 'n' AND NOT convalidated)
  AND (contype <> 'p' OR condeferrable OR comment IS NOT NULL)
