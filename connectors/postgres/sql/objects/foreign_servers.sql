-- An option's value may be a secret, so only names are fetched. Its roles are those with a user mapping.
SELECT oid, pg_get_userbyid(srvowner) AS owner, srvacl::text[] AS acl, acldefault('S', srvowner)::text[] AS default_acl,
       obj_description(oid, 'pg_foreign_server') AS comment,
       (SELECT fdwname FROM pg_foreign_data_wrapper WHERE oid = srvfdw) AS wrapper, srvtype AS type, srvversion AS version,
       (SELECT string_agg(split_part(option, '=', 1), ', ' ORDER BY option COLLATE "C") FROM unnest(srvoptions) AS option) AS "optionNames",
       ARRAY(SELECT usename FROM pg_user_mappings WHERE srvid = s.oid) AS roles
FROM pg_foreign_server s
WHERE oid = ANY ((SELECT $1)::oid[])
