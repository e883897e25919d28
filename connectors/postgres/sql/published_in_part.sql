-- PostgreSQL 15 and later. The tables with a row filter or a column list. $1: the publication's name.
SELECT prrelid, prqual IS NOT NULL,
       ARRAY(SELECT attname::text FROM pg_attribute
             WHERE attrelid = prrelid AND attnum > 0 AND attnum <> ALL (prattrs::int2[])) AS unlisted_columns
FROM pg_publication_rel
JOIN pg_publication p ON p.oid = prpubid
WHERE pubname = $1 AND (prqual IS NOT NULL OR prattrs IS NOT NULL)
