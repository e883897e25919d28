SELECT CAST(s.schema_id AS int), (SELECT u.name FROM sys.database_principals u WHERE u.principal_id = s.principal_id) AS [owner]
FROM sys.schemas s
WHERE s.schema_id IN ({chunk})
