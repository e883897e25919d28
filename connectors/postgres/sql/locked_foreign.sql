-- A foreign table among those that are locked, or among their partitions.
WITH RECURSIVE ancestor (oid) AS (
    SELECT ftrelid FROM pg_foreign_table
  UNION
    SELECT inhparent
    FROM ancestor
    JOIN pg_inherits ON inhrelid = ancestor.oid
    JOIN pg_partitioned_table ON partrelid = inhparent
)
SELECT FROM ancestor JOIN pg_locks ON relation = oid WHERE pid = pg_backend_pid() LIMIT 1
