-- Names something that the last query may have used, at any depth, and that has changed since the
-- snapshot began. Nothing locks a function or a type, so this is asked after the rows.
-- The catalog's rows are those of the snapshot, while its functions give today's answers.
WITH RECURSIVE locked (id) AS (
    SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384
),
-- No word in a text tells of an operator or a cast. The languages 12 and 13 are compiled.
unnamed AS (
    SELECT tableoid, oid FROM pg_proc
    WHERE prolang NOT IN (12, 13) AND oid = ANY (ARRAY(
        SELECT oprcode::oid FROM pg_operator WHERE oid >= 16384 UNION ALL SELECT castfunc FROM pg_cast WHERE oid >= 16384))
),
used (class, id) AS (
    SELECT tableoid, oid FROM pg_class WHERE oid = ANY (ARRAY(TABLE locked)) AND (relkind = 'v' OR row_security_active(oid))
  UNION
    SELECT tableoid, oid FROM pg_proc WHERE proname = ANY ({words}) AND oid >= 16384
  UNION
    SELECT * FROM unnamed WHERE {words} <> '{}'
  UNION
    SELECT further.* FROM used, LATERAL (
        ({uses})
      UNION ALL
        SELECT * FROM unnamed WHERE EXISTS (SELECT FROM pg_proc WHERE tableoid = class AND oid = id AND prolang NOT IN (12, 13))
    ) AS further
),
-- A view has its tables and columns by number. A text has them by name, and so does to_json(t).
by_name AS (
    SELECT WHERE {words} <> '{}'
  UNION ALL
    SELECT FROM used
    WHERE EXISTS (SELECT FROM pg_proc WHERE tableoid = class AND oid = id AND prolang NOT IN (12, 13) OFFSET 0)
       OR EXISTS (SELECT FROM pg_rewrite WHERE tableoid = class AND oid = id AND strpos(ev_action::text, ':varattno 0 ') > 0 OFFSET 0)
)
SELECT format('the function %I', proname) FROM pg_proc f
WHERE oid = ANY (ARRAY(SELECT id FROM used WHERE class = 'pg_proc'::regclass))
  AND ({is_superseded}
       -- It has got its first overload, which may take its calls.
       OR CASE WHEN has_schema_privilege(pronamespace, 'USAGE')
                AND NOT EXISTS (SELECT FROM pg_proc WHERE (proname, pronamespace) = (f.proname, f.pronamespace) AND oid <> f.oid)
               THEN to_regproc(format('%s.%I', pronamespace::regnamespace, proname)) IS NULL END)
UNION ALL
SELECT format('the table %I', relname) FROM pg_class c
WHERE oid = ANY (ARRAY(TABLE locked)) AND relkind IN ('f', 'm', 'p', 'r', 'v') AND NOT relispartition
  AND (EXISTS (
           SELECT FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
           WHERE attrelid = c.oid AND atttypid >= 16384 AND EXISTS (
               SELECT FROM pg_enum WHERE enumtypid IN (t.oid, typelem, typbasetype) AND {is_superseded})
           OFFSET 0)
       OR EXISTS (TABLE by_name) AND (
           (pg_identify_object('pg_class'::regclass, oid, 0)).identity
               <> format('%I.%I', (SELECT nspname FROM pg_namespace n WHERE n.oid = relnamespace), relname)
           OR EXISTS (
               SELECT FROM pg_attribute
               WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND CASE WHEN {is_superseded} THEN
                   (pg_identify_object_as_address('pg_class'::regclass, attrelid, attnum)).object_names[3] <> attname END
               OFFSET 0)
           -- It has a new column. PostgreSQL 13 gives a privilege even on one that is not there.
           OR oid <> ALL ({tables}) AND {is_superseded} AND has_column_privilege(oid, (relnatts + 1)::int2, 'SELECT') IS NOT NULL))
LIMIT 1
