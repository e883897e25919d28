-- $1: a table's quoted name.
SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull,
       coalesce((SELECT collname FROM pg_collation WHERE oid = attcollation), ''),
       -- An enum's labels, beneath any domains.
       ARRAY(WITH RECURSIVE layer (oid) AS (
                 SELECT atttypid
               UNION ALL
                 SELECT typbasetype FROM layer JOIN pg_type USING (oid) WHERE typtype = 'd'
             )
             SELECT enumlabel::text FROM layer JOIN pg_enum ON enumtypid = layer.oid
             ORDER BY enumsortorder)
FROM pg_attribute
WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
