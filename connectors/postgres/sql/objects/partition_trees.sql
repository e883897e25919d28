-- The partitions of some tables at every depth, each after its parent. $1: the OIDs of those tables.
WITH RECURSIVE part (root, parent, oid, depth) AS (
    SELECT oid, 0::oid, oid, 0 FROM unnest($1::oid[]) AS oid
  UNION ALL
    SELECT root, part.oid, inhrelid, depth + 1
    FROM part, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = part.oid AND NOT {inhdetachpending} OFFSET 0) AS child
)
SELECT root, parent, part.oid, (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname,
       ARRAY(SELECT attname FROM pg_attribute own WHERE attrelid = part.oid AND attnum > 0 AND attnotnull
               AND (SELECT NOT attnotnull FROM pg_attribute WHERE attrelid = parent AND attname = own.attname)) AS not_null,
       obj_description(part.oid, 'pg_class')
FROM part, LATERAL (SELECT relnamespace, relname FROM pg_class WHERE oid = part.oid OFFSET 0) AS c
WHERE depth > 0
ORDER BY depth
