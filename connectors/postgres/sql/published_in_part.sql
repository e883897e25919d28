-- PostgreSQL 15 and later. The tables with a row filter or a column list. $1: the publication's OID.
SELECT nspname, relname, prqual IS NOT NULL, prattrs IS NOT NULL
FROM pg_publication_rel
JOIN pg_class c ON c.oid = prrelid
JOIN pg_namespace n ON n.oid = relnamespace
WHERE prpubid = $1 AND (prqual IS NOT NULL OR prattrs IS NOT NULL)
ORDER BY nspname, relname
