-- $1: a table's quoted name.
SELECT relkind = 'p' AS is_partitioned, row_security_active(oid) FROM pg_class WHERE oid = $1::regclass
