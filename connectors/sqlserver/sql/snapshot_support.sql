SELECT CAST(CASE WHEN snapshot_isolation_state = 1 THEN 1 ELSE 0 END AS int),
       CAST(CASE WHEN EXISTS (SELECT 1 FROM sys.tables WHERE is_memory_optimized = 1) THEN 1 ELSE 0 END AS int)
FROM sys.databases
WHERE name = DB_NAME()
