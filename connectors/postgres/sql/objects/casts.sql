SELECT oid, obj_description(oid, 'pg_cast') AS comment,
       CASE castmethod WHEN 'f' THEN 'WITH FUNCTION ' || castfunc::regprocedure WHEN 'i' THEN 'WITH INOUT' ELSE 'WITHOUT FUNCTION' END AS definition,
       CASE castcontext WHEN 'a' THEN 'assignment' WHEN 'i' THEN 'implicit' END AS context
FROM pg_cast
WHERE oid = ANY ((SELECT $1)::oid[])
