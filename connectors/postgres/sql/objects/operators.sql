SELECT oid, pg_get_userbyid(oprowner) AS owner, obj_description(oid, 'pg_operator') AS comment, oprcode::text AS "function",
       nullif(oprcom, 0)::regoperator::text AS commutator, nullif(oprnegate, 0)::regoperator::text AS negator,
       nullif(oprrest::text, '-') AS "restrict", nullif(oprjoin::text, '-') AS "join", oprcanhash AS hashes, oprcanmerge AS merges
FROM pg_operator
WHERE oid = ANY ((SELECT $1)::oid[])
