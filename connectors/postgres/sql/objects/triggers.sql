SELECT oid, tgname AS name,
       (SELECT description FROM pg_description WHERE objoid = t.oid AND classoid = t.tableoid) AS comment,
       substr(printed, strpos(printed, heading) + length(heading)) AS definition, tgconstraint <> 0 AS "constraint",
       CASE WHEN tgtype & 2 > 0 THEN 'BEFORE ' WHEN tgtype & 64 > 0 THEN 'INSTEAD OF ' ELSE 'AFTER ' END || concat_ws(' OR ',
           CASE WHEN tgtype & 4 > 0 THEN 'INSERT' END, CASE WHEN tgtype & 8 > 0 THEN 'DELETE' END,
           CASE WHEN tgtype & 16 > 0 THEN 'UPDATE' END, CASE WHEN tgtype & 32 > 0 THEN 'TRUNCATE' END) AS "firesOn",
       tginitdeferred AS deferred, tgenabled = 'D' AS disabled, CASE tgenabled WHEN 'R' THEN 'only' WHEN 'A' THEN 'too' END AS "onReplicas"
FROM pg_trigger t, pg_get_triggerdef(oid, true) AS printed, format('TRIGGER %I ', tgname) AS heading
WHERE oid = ANY ((SELECT $1)::oid[])
