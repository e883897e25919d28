-- Version 15 changed the owner and the grants that public starts with. 10 is the first superuser, and 6171 is pg_database_owner.
SELECT oid, pg_get_userbyid(nspowner) AS owner, nspacl::text[] AS acl, acldefault('n', nspowner)::text[] AS default_acl,
       nullif(obj_description(oid, 'pg_namespace'), 'standard public schema') AS comment,
       CASE WHEN nspname = 'public' THEN concat_ws(', ',
           CASE WHEN current_setting('server_version_num')::int < 150000 THEN 'CREATE' END, 'USAGE',
           CASE WHEN nspowner IN (10, 6171) THEN 'owner' END) END AS "builtIn"
FROM pg_namespace
WHERE oid = ANY ((SELECT $1)::oid[])
