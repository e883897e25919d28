-- A key whose target the login cannot see is left out.
SELECT CAST(p.parent_object_id AS int), k.name, c.name, s.name, t.name, tc.name,
       CAST(k.update_referential_action AS int), CAST(k.delete_referential_action AS int),
       CAST(k.is_disabled AS int), CAST(k.is_not_trusted AS int)
FROM sys.foreign_key_columns p
JOIN sys.foreign_keys k ON k.object_id = p.constraint_object_id
JOIN sys.objects t ON t.object_id = p.referenced_object_id
JOIN sys.schemas s ON s.schema_id = t.schema_id
LEFT JOIN sys.columns c ON c.object_id = p.parent_object_id AND c.column_id = p.parent_column_id
LEFT JOIN sys.columns tc ON tc.object_id = p.referenced_object_id AND tc.column_id = p.referenced_column_id
WHERE p.parent_object_id IN ({chunk})
ORDER BY p.constraint_object_id, p.constraint_column_id
