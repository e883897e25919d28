-- Each partition, with the root through which its rows are read.
SELECT n.nspname, c.relname, root_schema.nspname, root.relname
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class root ON root.oid = pg_partition_root(c.oid)
JOIN pg_namespace root_schema ON root_schema.oid = root.relnamespace
WHERE c.relispartition AND c.relkind IN ('r', 'p', 'f')
