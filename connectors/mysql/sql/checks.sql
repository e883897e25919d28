-- MySQL only. Its view of checks does not say which table each belongs to.
SELECT table_schema, table_name, 0, t.constraint_name, check_clause, enforced = 'NO'
FROM {source} information_schema.table_constraints t
STRAIGHT_JOIN information_schema.check_constraints c
  ON c.constraint_schema = t.table_schema AND c.constraint_name = t.constraint_name
WHERE {condition} AND constraint_type = 'CHECK'
