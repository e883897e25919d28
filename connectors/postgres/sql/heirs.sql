-- Each table that inherits from another and is no partition, with each of the tables above it.
WITH RECURSIVE line (heir, ancestor) AS (
    SELECT inhrelid, inhparent FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE NOT relispartition
  UNION
    SELECT heir, inhparent FROM line JOIN pg_inherits ON inhrelid = ancestor
)
SELECT n.nspname, c.relname, above_schema.nspname, above.relname
FROM line
JOIN pg_class c ON c.oid = heir
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class above ON above.oid = ancestor
JOIN pg_namespace above_schema ON above_schema.oid = above.relnamespace
