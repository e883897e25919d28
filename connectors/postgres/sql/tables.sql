-- $1: the OIDs of schemas, or null for all.
SELECT oid, relnamespace, relname, relkind, relpersistence, {is_partition}
FROM pg_class c
WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
  AND ($1::oid[] IS NULL OR relnamespace = ANY ($1))
