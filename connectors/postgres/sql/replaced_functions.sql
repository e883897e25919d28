-- A function that the last query may have called, at any depth, and that is newer than the snapshot.
-- Nothing locks a function, so this is asked after the rows.
WITH RECURSIVE locked (id) AS (
    SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384
),
used (class, id) AS (
    SELECT 'pg_class'::regclass::oid, oid FROM pg_class
    WHERE oid = ANY (ARRAY(TABLE locked)) AND (relkind = 'v' OR row_security_active(oid))
  UNION
    SELECT tableoid, oid FROM pg_proc WHERE proname = ANY (ARRAY[{words_of_conditions}]::name[]) AND oid >= 16384
  UNION
    SELECT further.* FROM used, LATERAL ({uses}) AS further
)
SELECT FROM used, LATERAL (SELECT FROM pg_proc WHERE tableoid = class AND oid = id AND {is_superseded} OFFSET 0) AS replaced
LIMIT 1
