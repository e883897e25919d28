SELECT CAST(k.parent_object_id AS int), k.name, k.definition, CAST(k.is_disabled AS int), CAST(k.is_not_trusted AS int)
FROM sys.check_constraints k
WHERE k.parent_object_id IN ({chunk})
