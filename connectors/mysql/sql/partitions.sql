SELECT table_schema, table_name, partition_name
FROM {source} information_schema.partitions
WHERE {condition}
