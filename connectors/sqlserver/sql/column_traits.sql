-- It starts as columns.sql does. A definition is null for a login without VIEW DEFINITION.
SELECT CAST(c.object_id AS int), CAST(c.column_id AS int), c.name,
       CAST(c.user_type_id AS int), CAST(c.system_type_id AS int),
       CAST(c.max_length AS int), CAST(c.[precision] AS int), CAST(c.scale AS int), c.collation_name,
       CAST(c.is_identity AS int), CAST(c.generated_always_type AS int),
       CAST(CASE WHEN c.default_object_id <> 0 THEN 1 ELSE 0 END AS int), d.definition,
       CAST(c.is_computed AS int), g.definition, CAST(COALESCE(g.is_persisted, 0) AS int)
FROM sys.columns c
LEFT JOIN sys.default_constraints d ON d.object_id = c.default_object_id
LEFT JOIN sys.computed_columns g ON g.object_id = c.object_id AND g.column_id = c.column_id
WHERE c.object_id IN ({chunk})
