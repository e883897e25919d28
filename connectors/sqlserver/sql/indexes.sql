-- The columns of XML, spatial, columnstore and JSON indexes (types 3 to 6, and 9) have no key ordinal.
SELECT CAST(i.object_id AS int), i.name, c.name,
       CAST(i.is_unique AS int), CAST(i.is_primary_key AS int), CAST(i.has_filter AS int), i.filter_definition,
       CAST(i.is_disabled AS int), CAST(i.type AS int), CAST(p.is_descending_key AS int), CAST(p.key_ordinal AS int),
       CAST(i.is_unique_constraint AS int)
FROM sys.indexes i
JOIN sys.index_columns p ON p.object_id = i.object_id AND p.index_id = i.index_id
LEFT JOIN sys.columns c ON c.object_id = p.object_id AND c.column_id = p.column_id
WHERE i.object_id IN ({chunk}) AND i.is_hypothetical = 0 AND i.name IS NOT NULL
  AND (p.key_ordinal > 0 OR p.is_included_column = 1 OR i.type IN (3, 4, 5, 6, 9))
ORDER BY i.index_id, p.key_ordinal, p.column_id
