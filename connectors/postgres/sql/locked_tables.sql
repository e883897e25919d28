-- The tables of this database that a migration has locked, or is waiting to lock.
SELECT (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname
FROM pg_locks, LATERAL (SELECT * FROM pg_class WHERE oid = relation AND relkind IN ('r', 'p', 'v', 'm', 'f') OFFSET 0) AS c
WHERE mode = 'AccessExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
LIMIT 5
