-- $1: the OIDs of one chunk of tables. Column zero is the table itself.
SELECT objoid, objsubid::int2, description
FROM pg_description
WHERE objoid = ANY ((SELECT $1)::oid[]) AND classoid = 'pg_class'::regclass
