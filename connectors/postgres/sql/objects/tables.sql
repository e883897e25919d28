-- The options of tables that have any. In a partition key, U+001F stands for an expression.
SELECT oid, relforcerowsecurity AS "forcedRowSecurity",
       (SELECT string_agg(option, ', ' ORDER BY option COLLATE "C")
        FROM (SELECT unnest(c.reloptions) WHERE c.relkind <> 'v'
              UNION ALL SELECT 'toast.' || unnest(reloptions) FROM pg_class WHERE oid = c.reltoastrelid) AS options (option)) AS storage,
       CASE WHEN relkind IN ('r', 'p') THEN CASE relreplident WHEN 'f' THEN 'full' WHEN 'n' THEN 'nothing' END END AS "replicaIdentity",
       (SELECT spcname FROM pg_tablespace WHERE oid = reltablespace) AS tablespace,
       (SELECT amname FROM pg_am WHERE oid = relam AND amname <> 'heap') AS "accessMethod",
       nullif(reloftype, 0)::regtype::text AS "rowType",
       CASE WHEN NOT relispartition THEN parents END AS inherits, CASE WHEN relispartition THEN parents END AS "partitionOf",
       pg_get_expr(relpartbound, 0, true) AS bound,
       (SELECT string_agg(conname, ', ' ORDER BY conname) FROM pg_constraint
        WHERE conrelid = c.oid AND contype = 'c' AND connoinherit) AS "uninheritedChecks",
       (SELECT format('%s (%s)', CASE partstrat WHEN 'r' THEN 'RANGE' WHEN 'l' THEN 'LIST' ELSE 'HASH' END, string_agg(concat_ws(' ',
                   coalesce((SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = c.oid AND attnum = number), chr(31)),
                   'COLLATE ' || nullif(nullif(sorting, 0), 100)::regcollation,
                   (SELECT opcname FROM pg_opclass WHERE oid = class AND NOT opcdefault)), ', ' ORDER BY position))
        FROM pg_partitioned_table,
             unnest(partattrs::int2[], partcollation::oid[], partclass::oid[]) WITH ORDINALITY AS part (number, sorting, class, position)
        WHERE partrelid = c.oid GROUP BY partstrat) AS "partitionKey",
       (SELECT srvname FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver WHERE ftrelid = c.oid) AS server,
       -- Any other option's value may be a secret.
       (SELECT string_agg(CASE WHEN option ~ '^(schema_name|table_name|updatable|format)=' THEN option ELSE split_part(option, '=', 1) END,
                          ', ' ORDER BY option COLLATE "C")
        FROM pg_foreign_table, unnest(ftoptions) AS option WHERE ftrelid = c.oid) AS "foreignOptions"
FROM pg_class c,
LATERAL (SELECT string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) AS parents FROM pg_inherits WHERE inhrelid = c.oid) AS above
WHERE oid = ANY ((SELECT $1)::oid[])
