SELECT oid, pg_get_userbyid(opcowner) AS owner, obj_description(oid, 'pg_opclass') AS comment,
       opcintype::regtype::text AS type, opcdefault AS "isDefault", (SELECT opfname FROM pg_opfamily WHERE oid = opcfamily) AS family
FROM pg_opclass
WHERE oid = ANY ((SELECT $1)::oid[])
