-- $1: a table's quoted name.
SELECT oid, relkind = 'p' AS is_partitioned, relhassubclass, row_security_active(oid)
FROM pg_class
WHERE oid = $1::regclass
