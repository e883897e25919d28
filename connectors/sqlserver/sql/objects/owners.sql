-- An object without an owner of its own has its schema's.
SELECT CAST(o.object_id AS int), (SELECT u.name FROM sys.database_principals u WHERE u.principal_id = COALESCE(o.principal_id, s.principal_id)) AS [owner]
FROM sys.objects o
JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE o.object_id IN ({chunk})
