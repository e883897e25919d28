-- The parts of each index that covers all rows. Included and partitioning columns have no key ordinal.
-- Types 1 and 2 are the clustered and nonclustered ones, which keep their rows in order. A partitioned
-- one does so only within each partition, unless it starts with the column that it is partitioned by.
SELECT CAST(i.object_id AS int), CAST(i.index_id AS int), CAST(c.key_ordinal AS int), CAST(c.column_id AS int),
       CAST(i.is_unique AS int),
       CAST(CASE WHEN i.type IN (1, 2) AND p.column_id IS NULL THEN 1 ELSE 0 END AS int) AS is_sorted,
       CAST(c.is_descending_key AS int)
FROM sys.indexes i
JOIN sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id
LEFT JOIN sys.index_columns p
       ON p.object_id = i.object_id AND p.index_id = i.index_id AND p.partition_ordinal > 0 AND p.key_ordinal <> 1
WHERE i.object_id IN ({chunk}) AND c.key_ordinal > 0
  AND i.has_filter = 0 AND i.is_disabled = 0 AND i.is_hypothetical = 0
