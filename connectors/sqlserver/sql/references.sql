-- Every foreign key in the database, with a row for each of its columns.
SELECT CAST(p.referenced_object_id AS int), k.name, s.name, t.name, c.name
FROM sys.foreign_key_columns p
JOIN sys.foreign_keys k ON k.object_id = p.constraint_object_id
JOIN sys.objects t ON t.object_id = p.parent_object_id
JOIN sys.schemas s ON s.schema_id = t.schema_id
LEFT JOIN sys.columns c ON c.object_id = p.parent_object_id AND c.column_id = p.parent_column_id
ORDER BY p.constraint_object_id, p.constraint_column_id
