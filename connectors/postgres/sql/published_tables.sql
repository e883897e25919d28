-- $1: the publication's OID. $2: the schemas that it covers whole, whose own tables need no listing.
-- The pg_publication_tables view takes seconds and hundreds of megabytes on a large catalog.
WITH RECURSIVE published (oid) AS (
    SELECT prrelid FROM pg_publication_rel WHERE prpubid = $1
  UNION
    SELECT c.oid
    FROM pg_partitioned_table JOIN pg_class c ON c.oid = partrelid
    WHERE c.relnamespace = ANY ($2::oid[])
  UNION
    -- Partitions are published with their ancestors. Children by INHERITS are not.
    SELECT inhrelid
    FROM published
    JOIN pg_partitioned_table ON partrelid = published.oid
    JOIN pg_inherits ON inhparent = published.oid
)
SELECT oid FROM published
