-- A check that was declared with its column bears that column's name, so two can share one.
SELECT constraint_schema, table_name, CRC32(check_clause), constraint_name, check_clause, 0
FROM {source} information_schema.check_constraints
WHERE {condition}
