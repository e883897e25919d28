SET LOCAL lock_timeout = {milliseconds};
-- Takes on each table the lock that any SELECT takes, and needs no other privilege.
{locking_selects};
-- The rest is for reading the catalog. It is undone before the rows are read, because the functions
-- that views call may depend on the login's own search path.
SAVEPOINT for_rows;
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL client_encoding = {client_encoding};
SET LOCAL jit = off;
SET LOCAL plan_cache_mode = force_generic_plan;
