-- Each column is asked about, since Microsoft does not say what a table with one denied column gives.
SELECT CAST(c.object_id AS int), CAST(c.column_id AS int)
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
JOIN sys.columns c ON c.object_id = o.object_id
WHERE o.object_id IN ({chunk})
  AND HAS_PERMS_BY_NAME(QUOTENAME(s.name) + N'.' + QUOTENAME(o.name), 'OBJECT', 'SELECT', c.name, 'COLUMN') = 0
