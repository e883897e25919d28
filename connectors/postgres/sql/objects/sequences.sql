SELECT c.oid, relname AS name, pg_get_userbyid(relowner) AS owner, relacl::text[] AS acl, acldefault('s', relowner)::text[] AS default_acl,
       obj_description(c.oid, 'pg_class') AS comment, seqtypid::regtype::text AS type,
       seqmin::text AS minimum, seqmax::text AS maximum, seqstart::text AS start, seqincrement::text AS increment,
       nullif(seqcache, 1)::text AS cache, seqcycle AS cycle, relpersistence = 'u' AND owning.name IS NULL AS unlogged,
       owning.name AS "column"
FROM pg_sequence, LATERAL (SELECT * FROM pg_class WHERE oid = seqrelid OFFSET 0) AS c
LEFT JOIN LATERAL (
    SELECT (SELECT attname FROM pg_attribute WHERE attrelid = refobjid AND attnum = refobjsubid) AS name
    FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND refobjsubid > 0 LIMIT 1
) AS owning ON true
WHERE seqrelid = ANY ((SELECT $1)::oid[])
