-- The tables that the login cannot read in full. $1: the OIDs of one chunk. $2: the login's roles.
-- has_table_privilege would ignore the snapshot, and keep every table in the server's cache.
SELECT table_id, schema_usable,
       ARRAY(SELECT attnum FROM pg_attribute, aclexplode(attacl) AS grants
             WHERE attrelid = table_id AND attnum > 0 AND NOT attisdropped
               AND privilege_type = 'SELECT' AND grantee = ANY ($2::oid[])) AS readable_columns
FROM (
    -- Neighbouring tables mostly have the same grants, which are then checked once.
    SELECT array_agg(oid) AS table_ids,
           coalesce(has_schema_privilege(relnamespace, 'USAGE'), true) AS schema_usable,
           EXISTS (SELECT FROM aclexplode(coalesce(relacl, acldefault('r', relowner)))
                   WHERE privilege_type = 'SELECT' AND grantee = ANY ($2::oid[])) AS granted
    FROM pg_class
    WHERE oid = ANY ($1::oid[])
    GROUP BY relnamespace, relowner, relacl
    -- Keeps the condition below from being checked for each table.
    OFFSET 0
) AS alike, unnest(table_ids) AS table_id
WHERE NOT (schema_usable AND granted)
