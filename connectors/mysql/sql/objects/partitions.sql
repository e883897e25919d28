SELECT table_schema, table_name, 0, CONCAT_WS('.', partition_name, subpartition_name),
       partition_description AS bound, partition_comment AS comment,
       CONCAT(partition_method, ' (', COALESCE(partition_expression, ''), ')',
              COALESCE(CONCAT(' SUBPARTITION BY ', subpartition_method, ' (', subpartition_expression, ')'), '')) AS partitionKey
FROM {source} information_schema.partitions
WHERE {condition} AND partition_name IS NOT NULL
