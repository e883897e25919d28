-- One snapshot for the whole discovery, so that tables, columns and keys agree under concurrent DDL.
BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;
-- Every setting is local, because a transaction pooler hands the connection on afterwards.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL quote_all_identifiers = off;
-- On a huge catalog the planner would compile these queries, or start workers for them.
SET LOCAL jit = off;
SET LOCAL max_parallel_workers_per_gather = 0;
