SELECT p.oid, pg_get_userbyid(proowner) AS owner, proacl::text[] AS acl, acldefault('f', proowner)::text[] AS default_acl,
       (SELECT description FROM pg_description WHERE objoid = p.oid AND classoid = p.tableoid) AS comment,
       CASE WHEN prokind <> 'a' THEN coalesce({sql_body}, prosrc) ELSE (
           SELECT concat_ws(E'\n',
               'SFUNC = ' || aggtransfn::text, 'STYPE = ' || aggtranstype::regtype, 'SSPACE = ' || nullif(aggtransspace, 0),
               'INITCOND = ' || quote_literal(agginitval), 'FINALFUNC = ' || nullif(aggfinalfn::text, '-'),
               CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END, 'FINALFUNC_MODIFY = ' || nullif(aggfinalmodify::text, 'r'),
               'COMBINEFUNC = ' || nullif(aggcombinefn::text, '-'), 'SERIALFUNC = ' || nullif(aggserialfn::text, '-'),
               'DESERIALFUNC = ' || nullif(aggdeserialfn::text, '-'), 'MSFUNC = ' || nullif(aggmtransfn::text, '-'),
               'MINVFUNC = ' || nullif(aggminvtransfn::text, '-'), 'MSTYPE = ' || nullif(aggmtranstype, 0)::regtype,
               'MINITCOND = ' || quote_literal(aggminitval), 'MFINALFUNC = ' || nullif(aggmfinalfn::text, '-'),
               'SORTOP = ' || nullif(aggsortop, 0)::regoperator, CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END)
           FROM pg_aggregate WHERE aggfnoid = p.oid) END AS definition,
       -- From version 14, a procedure's arguments say IN.
       nullif(regexp_replace(pg_get_function_arguments(p.oid), '(^|, )IN ', '\1', 'g'), '') AS arguments,
       pg_get_function_result(p.oid) AS returns,
       CASE WHEN prokind <> 'a' THEN lanname END AS language, probin AS library,
       CASE WHEN prosecdef THEN 'definer' ELSE 'invoker' END AS security,
       CASE provolatile WHEN 'i' THEN 'immutable' WHEN 's' THEN 'stable' END AS volatility,
       CASE proparallel WHEN 's' THEN 'safe' WHEN 'r' THEN 'restricted' END AS parallel,
       proisstrict AS strict, proleakproof AS leakproof, prokind = 'w' AS "window",
       nullif(procost, CASE WHEN lanname IN ('c', 'internal') THEN 1 ELSE 100 END)::text AS cost,
       nullif(nullif(prorows, 0), 1000)::text AS rows, nullif(prosupport::text, '-') AS support,
       array_to_string(proconfig, '; ') AS settings
FROM pg_proc p, LATERAL (SELECT lanname FROM pg_language WHERE oid = prolang OFFSET 0) AS l
WHERE p.oid = ANY ((SELECT $1)::oid[])
