-- $1 and $2: the schemas and names of tables, pair by pair.
SELECT c.oid, n.nspname, c.relname, c.relkind, c.relpersistence, {is_partition}
FROM unnest($1::text[], $2::text[]) AS wanted (schema_name, table_name)
JOIN pg_namespace n ON n.nspname = wanted.schema_name::name
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.table_name::name
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')
