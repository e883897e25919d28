-- PostgreSQL 18 and later set attnotnull for a NOT VALID constraint, though old rows may hold null.
-- $1: the OIDs of one chunk of tables.
SELECT conrelid, conkey[1]
FROM pg_constraint
WHERE conrelid = ANY ((SELECT $1)::oid[]) AND contype = 'n' AND NOT convalidated
