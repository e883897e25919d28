-- The definition of an encrypted module is null.
SELECT CAST(m.object_id AS int), COALESCE(m.definition, N'…') AS [definition],
       CASE WHEN m.execute_as_principal_id IS NULL THEN N'invoker' ELSE N'definer' END AS [security]
FROM sys.sql_modules m
WHERE m.object_id IN ({chunk})
