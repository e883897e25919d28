SELECT oid, rulename AS name, obj_description(oid, 'pg_rewrite') AS comment, pg_get_ruledef(oid, true) AS definition,
       ev_enabled = 'D' AS disabled, CASE ev_enabled WHEN 'R' THEN 'replicas' WHEN 'A' THEN 'replicas too' END AS "firesOn"
FROM pg_rewrite
WHERE oid = ANY ((SELECT $1)::oid[])
