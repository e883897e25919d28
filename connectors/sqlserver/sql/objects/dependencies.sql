SELECT CAST(d.referencing_id AS int), s.name, o.name, CAST(CASE WHEN o.type IN ('U', 'V', 'SN') THEN 1 ELSE 0 END AS int)
FROM sys.sql_expression_dependencies d
JOIN sys.objects o ON o.object_id = d.referenced_id
JOIN sys.schemas s ON s.schema_id = o.schema_id
WHERE d.referencing_class = 1 AND d.referenced_class = 1 AND d.referencing_id IN ({chunk})
