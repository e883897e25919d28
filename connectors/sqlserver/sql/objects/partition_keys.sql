SELECT CAST(i.object_id AS int), CONCAT(d.name, N' (', QUOTENAME(c.name), N')') AS partitionKey
FROM sys.indexes i
JOIN sys.partition_schemes d ON d.data_space_id = i.data_space_id
JOIN sys.index_columns p ON p.object_id = i.object_id AND p.index_id = i.index_id AND p.partition_ordinal = 1
JOIN sys.columns c ON c.object_id = p.object_id AND c.column_id = p.column_id
WHERE i.index_id IN (0, 1) AND i.object_id IN ({chunk})
