-- Each row has the OID of its domain.
SELECT contypid AS oid, conname AS name, pg_get_expr(conbin, 0, true) AS definition, NOT convalidated AS "notValid",
       obj_description(oid, 'pg_constraint') AS comment
FROM pg_constraint
WHERE conrelid = 0 AND contypid = ANY ((SELECT $1)::oid[]) AND contype = 'c'
