-- Partitions have only numbers, which shift, so each goes by its boundary. Style 126 is ISO 8601.
SELECT CAST(i.object_id AS int), N'partition', CONVERT(nvarchar(4000), v.value, 126),
       CASE WHEN f.boundary_value_on_right = 1 THEN N'RIGHT' ELSE N'LEFT' END AS [bound]
FROM sys.indexes i
JOIN sys.partition_schemes d ON d.data_space_id = i.data_space_id
JOIN sys.partition_functions f ON f.function_id = d.function_id
JOIN sys.partition_range_values v ON v.function_id = d.function_id
WHERE i.index_id IN (0, 1) AND i.object_id IN ({chunk})
