-- A state of W is a grant that may be passed on, and D is a denial. R only cancels a table's grant for a column.
SELECT CAST(p.major_id AS int), u.name, p.permission_name, CAST(p.state AS nvarchar(1)), c.name
FROM sys.database_permissions p
JOIN sys.database_principals u ON u.principal_id = p.grantee_principal_id
LEFT JOIN sys.columns c ON p.class = 1 AND c.object_id = p.major_id AND c.column_id = p.minor_id
WHERE p.class = {class} AND p.major_id IN ({chunk})
