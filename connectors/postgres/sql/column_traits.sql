-- The columns that have any. $1: the OIDs of one chunk of tables.
SELECT attrelid, attnum, attname, attidentity, attgenerated,
       -- Lower OIDs are the types that are compiled into the server.
       CASE WHEN atttypid >= 10000 THEN atttypid END,
       CASE WHEN attcollation NOT IN (0, 100)
            THEN (SELECT collname FROM pg_collation WHERE oid = attcollation) END,
       atthasdef AND (SELECT count(*) > 0 FROM pg_depend
                      WHERE refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum
                        AND classid = 'pg_class'::regclass AND deptype = 'a'
                        AND (SELECT relkind FROM pg_class WHERE oid = objid) = 'S') AS owns_a_sequence
FROM pg_attribute
WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND NOT attisdropped
  -- 100 is the database's own collation.
  AND (atthasdef OR attidentity <> '' OR atttypid >= 10000 OR attcollation NOT IN (0, 100))
