-- Before SQL Server 2022, UNMASK exists only for a whole database, and asking about a column gives null.
SELECT CAST(c.object_id AS int), CAST(c.column_id AS int),
       CAST(COALESCE(
           HAS_PERMS_BY_NAME(QUOTENAME(s.name) + N'.' + QUOTENAME(o.name), 'OBJECT', 'UNMASK', c.name, 'COLUMN'),
           HAS_PERMS_BY_NAME(NULL, 'DATABASE', 'UNMASK', NULL, NULL),
           0) AS int) AS sees_true_values
FROM sys.columns c
JOIN sys.objects o ON o.object_id = c.object_id
JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE c.object_id IN ({chunk}) AND c.is_masked = 1
