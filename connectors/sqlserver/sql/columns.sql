-- Hidden period and ledger columns can be selected by name. The internal ones of graph tables cannot.
SELECT CAST(object_id AS int), CAST(column_id AS int), name,
       CAST(user_type_id AS int), CAST(system_type_id AS int),
       CAST(max_length AS int), CAST([precision] AS int), CAST(scale AS int),
       CAST(COALESCE(is_nullable, 1) AS int)
FROM sys.columns
WHERE object_id IN ({chunk}) AND (is_hidden = 0 OR generated_always_type <> 0)
