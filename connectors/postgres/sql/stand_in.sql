-- The server's own relation with the most columns, and their names. See expressions.rs.
SELECT c.oid, ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum)
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE n.nspname = 'information_schema' AND c.relname = 'routines' AND c.relnatts >= 79
