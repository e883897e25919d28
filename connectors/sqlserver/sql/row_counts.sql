-- One row for each partition of the heap or the clustered index.
SELECT CAST(p.object_id AS int), CAST(p.[rows] AS bigint)
FROM sys.partitions p
WHERE p.object_id IN ({chunk}) AND p.index_id IN (0, 1)
