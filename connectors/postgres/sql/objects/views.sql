SELECT v.oid, pg_get_viewdef(v.oid, true) AS definition,
       CASE WHEN relkind <> 'v' THEN NULL WHEN (options ->> 'security_invoker')::bool THEN 'invoker' ELSE 'definer' END AS security,
       (options ->> 'security_barrier')::bool AS "securityBarrier", lower(options ->> 'check_option') AS "checkOption",
       (SELECT coalesce(json_agg(coalesce(
            (SELECT json_build_object('schema', nspname, 'table', relname)
             FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = refobjid AND refclassid = c.tableoid),
            (SELECT json_build_object('schema', nspname, 'routine', proname)
             FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE p.oid = refobjid))), '[]')::text
        FROM pg_depend
        WHERE classid = 'pg_rewrite'::regclass AND objid = (SELECT oid FROM pg_rewrite WHERE ev_class = v.oid AND rulename = '_RETURN')
          AND refclassid IN ('pg_class'::regclass, 'pg_proc'::regclass) AND refobjid <> v.oid) AS depends_on
FROM pg_class v, LATERAL (SELECT jsonb_object_agg(option_name, option_value) AS options FROM pg_options_to_table(reloptions)) AS o
WHERE v.oid = ANY ((SELECT $1)::oid[])
