-- Their conditions come from expressions.sql.
SELECT oid, polname AS name, obj_description(oid, 'pg_policy') AS comment, NOT polpermissive AS restrictive,
       CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END AS command,
       ARRAY(SELECT CASE WHEN role = 0 THEN 'PUBLIC' ELSE pg_get_userbyid(role) END FROM unnest(polroles) AS role) AS roles
FROM pg_policy
WHERE oid = ANY ((SELECT $1)::oid[])
