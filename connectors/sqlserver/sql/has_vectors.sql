-- Only servers that have the vector type have this column.
SELECT CAST(CASE WHEN COL_LENGTH('sys.columns', 'vector_dimensions') IS NULL THEN 0 ELSE 1 END AS int)
