-- $1: the OID of a table that others inherit from.
SELECT coalesce(bool_or(starts_with(n.nspname, '_timescaledb_')), false) AS are_chunks,
       coalesce(bool_or(c.relkind = 'f' OR c.relpersistence = 'u'), false) AS are_never_listed
FROM pg_inherits
JOIN pg_class c ON c.oid = inhrelid
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE inhparent = $1
