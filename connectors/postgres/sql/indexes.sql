-- Every index. $1: the OIDs of one chunk of tables.
SELECT indrelid, indexrelid, relname,
       -- Most have one column, which takes half the time to look up.
       CASE WHEN indnatts = 1
            THEN ARRAY[(SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = indkey[0])]
            ELSE ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = number)
                       FROM unnest(indkey::int2[]) WITH ORDINALITY AS part (number, position) ORDER BY position) END,
       -- There is one for each part of the key, and none for the included columns that follow.
       indoption::int2[],
       indisunique, indisprimary, {indnullsnotdistinct}, indisvalid,
       -- 403 is the B-tree.
       CASE WHEN relam <> 403 THEN (SELECT amname FROM pg_am WHERE oid = relam) END
FROM pg_index, LATERAL (SELECT relname, relam FROM pg_class WHERE oid = indexrelid OFFSET 0) AS index
WHERE indrelid = ANY ((SELECT $1)::oid[])
