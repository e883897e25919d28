-- Of the tables that are not ordinary ones. $1: the OIDs of one chunk of tables.
SELECT oid, relkind, relpersistence = 'u', relispartition, relrowsecurity
FROM pg_class
WHERE oid = ANY ((SELECT $1)::oid[]) AND (relkind <> 'r' OR relpersistence = 'u' OR relispartition OR relrowsecurity)
