-- $1: the OIDs of one chunk of tables.
SELECT indrelid,
       CASE WHEN NOT indisprimary THEN (SELECT relname FROM pg_class WHERE oid = indexrelid) END,
       -- Included columns follow the key's own. Zero stands for an expression.
       (indkey::int2[])[0:indnkeyatts - 1],
       indisvalid AND indisready AND indislive AS enforced,
       indpred IS NOT NULL AS partial
FROM pg_index
WHERE indrelid = ANY ((SELECT $1)::oid[]) AND indisunique
