SELECT oid, rulename AS name, obj_description(oid, 'pg_rewrite') AS comment, pg_get_ruledef(oid, true) AS definition,
       ev_enabled = 'D' AS disabled, CASE ev_enabled WHEN 'R' THEN 'only' WHEN 'A' THEN 'too' END AS "onReplicas"
FROM pg_rewrite
WHERE oid = ANY ((SELECT $1)::oid[])
