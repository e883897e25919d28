-- Version 15 changed the owner and the grants that public starts with.
SELECT oid, pg_get_userbyid(nspowner) AS owner, nspacl::text[] AS acl, acldefault('n', nspowner)::text[] AS default_acl,
       nullif(obj_description(oid, 'pg_namespace'), 'standard public schema') AS comment,
       CASE WHEN nspname <> 'public' THEN NULL
            WHEN current_setting('server_version_num')::int < 150000 THEN 'CREATE, USAGE' ELSE 'USAGE' END AS "builtInGrants"
FROM pg_namespace
WHERE oid = ANY ((SELECT $1)::oid[])
