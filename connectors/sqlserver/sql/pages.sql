-- A unit of large values (type 2) belongs to a partition, and the others to that partition's heap or tree.
SELECT CAST(p.object_id AS int), CAST(a.total_pages AS bigint)
FROM sys.partitions p
JOIN sys.allocation_units a ON a.container_id = p.hobt_id
WHERE p.object_id IN ({chunk}) AND a.type IN (1, 3)
UNION ALL
SELECT CAST(p.object_id AS int), CAST(a.total_pages AS bigint)
FROM sys.partitions p
JOIN sys.allocation_units a ON a.container_id = p.partition_id
WHERE p.object_id IN ({chunk}) AND a.type = 2
