-- Hidden period and ledger columns can be selected by name. The internal ones of graph tables cannot.
SELECT CAST(object_id AS int), CAST(column_id AS int), name,
       CAST(user_type_id AS int), CAST(system_type_id AS int),
       CAST(max_length AS int), CAST([precision] AS int), CAST(scale AS int), collation_name,
       CAST(COALESCE(is_nullable, 1) AS int), CAST(is_computed AS int), CAST(encryption_type AS int),
       CAST({vector_dimensions} AS int), CAST({vector_base_type} AS int)
FROM sys.columns
WHERE object_id IN ({chunk}) AND (is_hidden = 0 OR generated_always_type <> 0)
