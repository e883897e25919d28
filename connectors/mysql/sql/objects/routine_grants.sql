SELECT db, routine_name, LOWER(SUBSTRING_INDEX(routine_type, ' ', 1)), CONCAT(user, '@', host), proc_priv
FROM mysql.procs_priv
WHERE {condition}
