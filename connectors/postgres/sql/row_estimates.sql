-- $1: the OIDs of one chunk of tables. Until its first analysis a table has -1, or 0 before version 14.
SELECT oid, reltuples::int8
FROM pg_class
WHERE oid = ANY ($1::oid[]) AND relkind <> 'v' AND reltuples >= 0
