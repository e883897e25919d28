-- $1: the OIDs of one chunk of tables.
SELECT conrelid, oid, conname, convalidated, {conenforced}
FROM pg_constraint
WHERE conrelid = ANY ($1::oid[]) AND contype = 'c'
