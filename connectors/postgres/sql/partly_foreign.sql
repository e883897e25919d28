-- Partitioned tables with a foreign partition at any depth. Nothing enforces their NOT NULL there.
WITH RECURSIVE ancestor (oid) AS (
    SELECT ftrelid FROM pg_foreign_table
  UNION
    SELECT inhparent
    FROM ancestor
    JOIN pg_inherits ON inhrelid = ancestor.oid
    JOIN pg_partitioned_table ON partrelid = inhparent
)
SELECT oid FROM ancestor
