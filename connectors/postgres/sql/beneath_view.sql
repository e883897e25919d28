-- What decides a view's rows, besides writes: the queries of all views that it is made of, and the
-- row-level security of their tables. Locks tell which those are.
WITH locked AS (
    SELECT oid, relkind, relowner, relrowsecurity, relforcerowsecurity, reloptions, {is_superseded} AS is_altered
    FROM pg_class
    WHERE oid = ANY (ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation' AND relation >= 16384))
),
-- A view reads its tables as its owner, unless it has security_invoker.
readers AS (
    SELECT DISTINCT r.oid, rolsuper, rolbypassrls, rolinherit
    FROM locked v JOIN pg_roles r ON CASE
        WHEN (SELECT option_value::bool FROM pg_options_to_table(reloptions) WHERE option_name = 'security_invoker')
        THEN rolname = current_user ELSE r.oid = relowner END
    WHERE relkind = 'v'
)
SELECT (SELECT md5(concat(string_agg(ev_action::text, ' ' ORDER BY ev_class)))
        FROM locked JOIN pg_rewrite ON ev_class = locked.oid WHERE relkind = 'v' AND rulename = '_RETURN'),
       (SELECT concat(string_agg(digest, ' ' ORDER BY digest))
        FROM locked secured, readers, LATERAL ({policies}) AS policies (digest)
        WHERE relrowsecurity AND NOT (rolsuper OR rolbypassrls)
          AND (relforcerowsecurity OR NOT pg_has_role(readers.oid, relowner, 'USAGE'))),
       coalesce(
           (SELECT string_agg(digest, ' ' ORDER BY digest)
            FROM locked secured, readers reader, LATERAL ({rights}) AS rights (digest) WHERE relrowsecurity),
           -- A policy may have come to apply since the snapshot began.
           (SELECT '' FROM locked WHERE relrowsecurity OR is_altered LIMIT 1))
