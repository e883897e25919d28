-- The keys of some tables, and those that only their partitions have. $1: the OIDs of one chunk of tables.
WITH RECURSIVE part (root, oid) AS (
    SELECT oid, oid FROM unnest($1::oid[]) AS oid
  UNION ALL
    SELECT root, inhrelid
    FROM part, LATERAL (SELECT inhrelid FROM pg_partitioned_table JOIN pg_inherits ON inhparent = partrelid
                        WHERE partrelid = part.oid OFFSET 0) AS child
)
SELECT root, k.conname, target.nspname, target.relname,
       ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = number)
             FROM unnest(k.conkey) WITH ORDINALITY AS key (number, position) ORDER BY position),
       ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = k.confrelid AND attnum = number)
             FROM unnest(k.confkey) WITH ORDINALITY AS key (number, position) ORDER BY position),
       k.confupdtype, k.confdeltype, root <> part.oid, k.convalidated, {conenforced}, k.condeferrable, k.condeferred,
       k.confmatchtype = 'f',
       ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = k.conrelid AND attnum = ANY ({confdelsetcols}) ORDER BY 1),
       obj_description(k.oid, 'pg_constraint')
FROM part,
LATERAL (SELECT * FROM pg_constraint WHERE conrelid = part.oid AND contype = 'f' OFFSET 0) AS k,
LATERAL (SELECT relname, (SELECT nspname FROM pg_namespace WHERE oid = relnamespace)
         FROM pg_class WHERE oid = k.confrelid OFFSET 0) AS target
-- The server copies a key to each partition of its table, and repeats it for each partition of its target.
WHERE k.conparentid = 0
   OR root = part.oid AND k.conrelid <> (SELECT conrelid FROM pg_constraint WHERE oid = k.conparentid)
