SELECT oid, tgname AS name, obj_description(oid, 'pg_trigger') AS comment,
       substr(printed, strpos(printed, heading) + length(heading)) AS definition, tgconstraint <> 0 AS "constraint",
       tgenabled = 'D' AS disabled, CASE tgenabled WHEN 'R' THEN 'replicas' WHEN 'A' THEN 'replicas too' END AS "firesOn"
FROM pg_trigger, pg_get_triggerdef(oid, true) AS printed, format('TRIGGER %I ', tgname) AS heading
WHERE oid = ANY ((SELECT $1)::oid[])
