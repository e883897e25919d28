-- An option's value may be a secret, so only names are fetched.
SELECT oid, pg_get_userbyid(fdwowner) AS owner, fdwacl::text[] AS acl, acldefault('F', fdwowner)::text[] AS default_acl,
       obj_description(oid, 'pg_foreign_data_wrapper') AS comment,
       nullif(fdwhandler, 0)::regproc::text AS handler, nullif(fdwvalidator, 0)::regproc::text AS validator,
       (SELECT string_agg(split_part(option, '=', 1), ', ' ORDER BY option COLLATE "C") FROM unnest(fdwoptions) AS option) AS "optionNames"
FROM pg_foreign_data_wrapper
WHERE oid = ANY ((SELECT $1)::oid[])
