-- A row for each table, in the order given. $1: their quoted names.
SELECT oid, relkind = 'p' AS is_partitioned, relhassubclass, row_security_active(oid),
       relkind IN ('r', 'm') AS is_stored, pg_relation_size(oid),
       CASE relkind WHEN 'r' THEN concat(oid, ' ', relfilenode) WHEN 'p' THEN oid::text ELSE '' END AS storage
FROM unnest($1::regclass[]) WITH ORDINALITY AS wanted (id, place)
JOIN pg_class ON oid = wanted.id
ORDER BY place
