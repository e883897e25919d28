-- $1: the OIDs of schemas, or null for all.
SELECT oid, relnamespace, relname, relkind, relpersistence, relispartition
FROM pg_class
WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
  AND ($1::oid[] IS NULL OR relnamespace = ANY ($1))
