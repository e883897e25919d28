-- $1: a table's quoted name.
SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull,
       coalesce((SELECT collname FROM pg_collation WHERE oid = attcollation), ''),
       ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = base.oid ORDER BY enumsortorder),
       base.typname = 'citext'
           OR EXISTS (SELECT FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic),
       base.typname = 'citext' AND NOT has_schema_privilege(base.typnamespace, 'USAGE')
FROM pg_attribute,
-- The type beneath any domains.
LATERAL (
    WITH RECURSIVE layer AS (
        SELECT oid, typname, typnamespace, typbasetype FROM pg_type WHERE oid = atttypid
      UNION ALL
        SELECT t.oid, t.typname, t.typnamespace, t.typbasetype
        FROM layer JOIN pg_type t ON t.oid = layer.typbasetype
    )
    SELECT * FROM layer WHERE typbasetype = 0
) AS base
WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
