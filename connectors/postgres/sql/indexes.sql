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
       CASE WHEN relam <> 403 THEN (SELECT amname FROM pg_am WHERE oid = relam) END,
       -- Few have any of these, and the tests cost less than the lookups. 100 is the database's own collation.
       CASE WHEN NOT indcollation::oid[] <@ '{0,100}' THEN
           ARRAY(SELECT nullif(nullif(id, 0), 100)::regcollation::text FROM unnest(indcollation::oid[]) AS id) ELSE '{}' END,
       CASE WHEN NOT indclass::oid[] <@ (SELECT array_agg(oid) FROM pg_opclass WHERE opcdefault) THEN
           ARRAY(SELECT (SELECT opcname::text FROM pg_opclass WHERE oid = id AND NOT opcdefault) FROM unnest(indclass::oid[]) AS id) ELSE '{}' END,
       (SELECT description FROM pg_description WHERE objoid = indexrelid AND classoid = 'pg_class'::regclass AND objsubid = 0),
       array_to_string(reloptions, ', ') AS storage, indisclustered AS clustered, indisreplident AS "replicaIdentity",
       CASE WHEN reltablespace <> 0 THEN (SELECT spcname FROM pg_tablespace WHERE oid = reltablespace) END AS tablespace
FROM pg_index, LATERAL (SELECT relname, relam, reloptions, reltablespace FROM pg_class WHERE oid = indexrelid OFFSET 0) AS index
WHERE indrelid = ANY ((SELECT $1)::oid[])
