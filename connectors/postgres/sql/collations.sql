-- $1: a table's quoted name.
SELECT a.attname, c.collname
FROM pg_catalog.pg_attribute a
JOIN pg_catalog.pg_collation c ON c.oid OPERATOR(pg_catalog.=) a.attcollation
WHERE a.attrelid OPERATOR(pg_catalog.=) $1::pg_catalog.regclass
