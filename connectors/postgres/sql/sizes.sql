-- From statistics, because pg_total_relation_size locks each table and keeps it in the server's cache.
-- $1: the OIDs of one chunk of tables.
WITH RECURSIVE part (root, oid, relkind) AS (
    SELECT oid, oid, relkind FROM pg_class WHERE oid = ANY ($1::oid[])
  UNION ALL
    SELECT root, inhrelid, (SELECT relkind FROM pg_class WHERE oid = inhrelid)
    FROM part, LATERAL (SELECT inhrelid FROM pg_inherits WHERE inhparent = part.oid OFFSET 0) AS child
    WHERE relkind = 'p'
)
SELECT root,
       -- Until its first analysis a table has -1 rows, or 0, but the server has counted its inserts.
       sum(CASE WHEN relpages = 0 AND inserted > 0 THEN inserted WHEN reltuples >= 0 THEN reltuples::int8 END)::int8,
       sum(CASE WHEN relpages > 0 OR inserted = 0 AND reltuples >= 0
                THEN (relpages + index_pages + toast_pages) * current_setting('block_size')::int8 END)::int8
FROM part, LATERAL (
    SELECT relpages, reltuples, pg_stat_get_live_tuples(oid) AS inserted,
           (SELECT coalesce(sum((SELECT relpages FROM pg_class WHERE oid = indexrelid)), 0)
            FROM pg_index WHERE indrelid = c.oid) AS index_pages,
           -- Only a vacuum measures the table of long values. Four pieces of those fill a page.
           greatest((SELECT relpages FROM pg_class WHERE oid = c.reltoastrelid),
                    pg_stat_get_live_tuples(reltoastrelid) / 4) AS toast_pages
    FROM pg_class c
    WHERE oid = part.oid AND relkind IN ('r', 'm')
    OFFSET 0
) AS stored
GROUP BY root
