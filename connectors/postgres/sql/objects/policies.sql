-- Their conditions come from expressions.sql.
SELECT oid, polname AS name,
       (SELECT description FROM pg_description WHERE objoid = p.oid AND classoid = p.tableoid) AS comment,
       NOT polpermissive AS restrictive,
       CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END AS command,
       ARRAY(SELECT CASE WHEN role = 0 THEN 'PUBLIC' ELSE pg_get_userbyid(role) END FROM unnest(polroles) AS role) AS roles
FROM pg_policy p
WHERE oid = ANY ((SELECT $1)::oid[])
