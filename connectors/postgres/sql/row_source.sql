-- $1: a table's quoted name.
SELECT relkind OPERATOR(pg_catalog.=) 'p' AS is_partitioned, pg_catalog.row_security_active(oid)
FROM pg_catalog.pg_class
WHERE oid OPERATOR(pg_catalog.=) $1::pg_catalog.regclass
