-- $1: the OIDs of schemas, with zero for the whole database.
SELECT defaclnamespace, pg_get_userbyid(defaclrole),
       CASE defaclobjtype WHEN 'r' THEN 'tables' WHEN 'S' THEN 'sequences' WHEN 'f' THEN 'routines'
                          WHEN 'T' THEN 'types' WHEN 'n' THEN 'schemas' ELSE 'large objects' END,
       defaclacl::text[], acldefault(translate(defaclobjtype::text, 'S', 's')::"char", defaclrole)::text[]
FROM pg_default_acl
WHERE defaclnamespace = ANY ((SELECT $1)::oid[])
