SAVEPOINT plans;
-- The planner calls a policy's functions, which may depend on the login's own search path.
SET LOCAL search_path TO DEFAULT;
SET LOCAL client_encoding = UTF8;
-- These make every condition a filter, whatever the statistics say.
SET LOCAL enable_bitmapscan = off;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_tidscan = off;
SET LOCAL max_parallel_workers_per_gather = 0;
