-- Each partition, with each of the tables above it, through which its rows can be read.
SELECT n.nspname, c.relname, above_schema.nspname, above.relname
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
CROSS JOIN pg_partition_ancestors(c.oid) ancestor
JOIN pg_class above ON above.oid = ancestor.relid::oid AND above.oid <> c.oid
JOIN pg_namespace above_schema ON above_schema.oid = above.relnamespace
WHERE c.relispartition AND c.relkind IN ('r', 'p', 'f')
