-- Included and partitioning columns have no key ordinal.
SELECT CAST(i.object_id AS int), CAST(i.index_id AS int), CAST(c.key_ordinal AS int), CAST(c.column_id AS int),
       i.name, CAST(i.is_primary_key AS int), CAST(i.has_filter AS int),
       CAST(CASE WHEN i.is_disabled = 1 OR i.is_hypothetical = 1 THEN 0 ELSE 1 END AS int) AS is_enforced
FROM sys.indexes i
JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
WHERE i.object_id IN ({chunk}) AND i.is_unique = 1 AND c.key_ordinal > 0
