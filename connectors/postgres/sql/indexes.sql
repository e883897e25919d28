-- Every index. $1: the OIDs of one chunk of tables.
SELECT indrelid, (SELECT relname FROM pg_class WHERE oid = indexrelid),
       ARRAY(SELECT (SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = number)
             FROM unnest(indkey::int2[]) WITH ORDINALITY AS part (number, position)
             WHERE position <= indnkeyatts ORDER BY position),
       indisunique, indisprimary, indpred IS NOT NULL
FROM pg_index
WHERE indrelid = ANY ($1::oid[])
