-- Without pg_read_all_stats, a login sees only the times of its own sessions.
(SELECT min(xact_start)
 FROM pg_stat_activity
 WHERE datname = current_database() AND backend_type <> 'autovacuum worker'
   AND application_name NOT IN ('sql-discover', 'pg_dump')),
(SELECT min(prepared) FROM pg_prepared_xacts WHERE database = current_database())
