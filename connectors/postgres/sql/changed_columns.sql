-- The columns that were dropped or renamed after our snapshot, and that some definitions could use.
-- $1: the OIDs of tables, views or other objects. The functions see today's catalog, and take no lock.
SELECT 1
FROM (
    SELECT unnest($1::oid[])
  UNION
    SELECT refobjid FROM pg_depend
    WHERE classid = ANY ('{pg_policy,pg_proc,pg_rewrite,pg_statistic_ext,pg_trigger}'::regclass[]::oid[])
      AND objid = ANY (ARRAY(SELECT unnest($1::oid[])
                             UNION ALL SELECT oid FROM pg_rewrite WHERE ev_class = ANY ((SELECT $1)::oid[])
                             UNION ALL SELECT oid FROM pg_policy WHERE polrelid = ANY ((SELECT $1)::oid[])))
      AND refclassid = 'pg_class'::regclass AND refobjsubid > 0
) AS used (id),
-- Only a row that someone has updated or deleted has an xmax.
LATERAL (SELECT attnum, attname FROM pg_attribute WHERE attrelid = id AND attnum > 0 AND NOT attisdropped AND xmax <> 0 OFFSET 0) AS touched
WHERE CASE WHEN has_column_privilege(id, attnum, 'SELECT') IS NULL THEN true
           ELSE (pg_identify_object_as_address('pg_class'::regclass, id, attnum)).object_names[3] <> attname END
LIMIT 1
