SELECT oid, pg_get_userbyid(evtowner) AS owner, obj_description(oid, 'pg_event_trigger') AS comment,
       concat('ON ', evtevent, ' WHEN TAG IN (' || array_to_string(evttags, ', ') || ')', ' EXECUTE FUNCTION ', evtfoid::regprocedure) AS definition,
       evtenabled = 'D' AS disabled, CASE evtenabled WHEN 'R' THEN 'only' WHEN 'A' THEN 'too' END AS "onReplicas"
FROM pg_event_trigger
WHERE oid = ANY ((SELECT $1)::oid[])
