-- $1: the OIDs of one chunk of tables.
SELECT k.conrelid, k.conname, n.nspname, target.relname,
       ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = number)
             FROM unnest(k.conkey) WITH ORDINALITY AS part (number, position) ORDER BY position),
       ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = number)
             FROM unnest(k.confkey) WITH ORDINALITY AS part (number, position) ORDER BY position)
FROM pg_constraint k
JOIN pg_class target ON target.oid = k.confrelid
JOIN pg_namespace n ON n.oid = target.relnamespace
WHERE k.conrelid = ANY ($1::oid[]) AND k.contype = 'f'
  -- A key that refers to a partitioned table is repeated for each of its partitions.
  AND NOT EXISTS (SELECT FROM pg_constraint parent
                  WHERE parent.oid = k.conparentid AND parent.conrelid = k.conrelid)
