-- $1: the OIDs of the tables that are referred to. $2: whether partitions count as tables of their own.
-- Where several partitions have the same key, it is given once, under the first of its names.
SELECT target_schema.nspname, target.relname, source_schema.nspname, source.relname, min(conname::text), columns
FROM (
    SELECT conname, confrelid, conrelid,
           CASE WHEN NOT $2 THEN (SELECT pg_partition_root(oid)::oid FROM pg_class WHERE oid = conrelid AND relispartition) END AS root,
           ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = conrelid AND attnum = number)
                 FROM unnest(conkey) WITH ORDINALITY AS key (number, position) ORDER BY position) AS columns
    FROM pg_constraint
    WHERE contype = 'f' AND (conparentid = 0 OR $2) AND confrelid IN (SELECT unnest($1::oid[]))
    OFFSET 0
) AS k
JOIN pg_class target ON target.oid = confrelid
JOIN pg_namespace target_schema ON target_schema.oid = target.relnamespace
JOIN pg_class source ON source.oid = coalesce(root, conrelid)
JOIN pg_namespace source_schema ON source_schema.oid = source.relnamespace
GROUP BY 1, 2, 3, 4, columns
