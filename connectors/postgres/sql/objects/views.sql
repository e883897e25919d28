SELECT v.oid, pg_get_viewdef(v.oid, true) AS definition,
       CASE WHEN relkind <> 'v' THEN NULL WHEN (options ->> 'security_invoker')::bool THEN 'invoker' ELSE 'definer' END AS security,
       (options ->> 'security_barrier')::bool AS "securityBarrier", lower(options ->> 'check_option') AS "checkOption",
       -- It has a dependency for each column that it uses.
       array_to_json(ARRAY(
           SELECT CASE refclassid
               WHEN 'pg_class'::regclass THEN (
                   SELECT json_build_object('schema', (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), 'table', relname)
                   FROM pg_class WHERE oid = refobjid)
               ELSE (
                   SELECT json_build_object('schema', (SELECT nspname FROM pg_namespace WHERE oid = pronamespace), 'routine', proname)
                   FROM pg_proc WHERE oid = refobjid) END
           FROM pg_depend
           WHERE classid = 'pg_rewrite'::regclass AND objid = (SELECT oid FROM pg_rewrite WHERE ev_class = v.oid AND rulename = '_RETURN')
             AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND refobjid <> v.oid
           GROUP BY refclassid, refobjid))::text AS depends_on
FROM pg_class v, LATERAL (
    SELECT CASE WHEN reloptions IS NOT NULL THEN (SELECT jsonb_object_agg(option_name, option_value) FROM pg_options_to_table(reloptions)) END
) AS o (options)
WHERE v.oid = ANY ((SELECT $1)::oid[])
