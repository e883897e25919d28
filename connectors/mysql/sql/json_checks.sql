-- MariaDB only: its JSON type is longtext with a check.
SELECT constraint_schema, table_name, check_clause
FROM {source} information_schema.check_constraints
WHERE {condition} AND check_clause LIKE 'json_valid(%'
