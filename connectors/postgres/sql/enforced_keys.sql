-- The columns of each unique index that holds for all rows. $1: a table's quoted name.
SELECT ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (parts))
FROM pg_index, LATERAL (SELECT (indkey::int2[])[0:indnkeyatts - 1]) AS key (parts)
WHERE indrelid = $1::regclass AND indisunique AND indisvalid AND indpred IS NULL AND 0 <> ALL (parts)
