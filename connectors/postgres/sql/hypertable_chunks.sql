-- The tables in which TimescaleDB keeps rows. $1: the OID of one hypertable, or null for all.
SELECT inhrelid
FROM _timescaledb_catalog.hypertable h
JOIN pg_namespace n ON n.nspname = h.schema_name
JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = h.table_name
JOIN pg_inherits ON inhparent = c.oid
WHERE $1::oid IS NULL OR c.oid = $1
