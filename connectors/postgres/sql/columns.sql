-- $1: the OIDs of one chunk of tables. Sorting and resolving types are left to the client.
SELECT attrelid, attnum, attname, atttypid, atttypmod, attnotnull, attgenerated <> ''
FROM pg_attribute
WHERE attrelid = ANY ((SELECT $1)::oid[]) AND attnum > 0 AND NOT attisdropped
