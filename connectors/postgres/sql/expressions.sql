-- $1: the OIDs of some tables. The stand-in may be null.
-- The text is null where only the table itself would do.
SELECT relid, role, id,
       CASE WHEN NOT has_columns THEN pg_get_expr(tree, 0, true)
            WHEN {opens_tables} THEN pg_get_expr(tree, relid, true)
            -- The whole row, a system column, a column after the 79th, or a subquery.
            WHEN tree::text !~ ':varattno (0|-\d+|[89]\d|\d{3,}) |\{QUERY ' THEN pg_get_expr(tree, {stand_in}::oid, true)
       END,
       CASE WHEN has_columns AND NOT {opens_tables}
            THEN ARRAY(SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = relid AND attnum > 0 ORDER BY attnum)
            ELSE '{}' END
FROM (
    SELECT adrelid, 0, adnum::int4::oid, adbin FROM pg_attrdef WHERE adrelid = ANY ((SELECT $1)::oid[])
  UNION ALL
    SELECT conrelid, 1, oid, conbin FROM pg_constraint WHERE conrelid = ANY ((SELECT $1)::oid[]) AND contype = 'c'
  UNION ALL
    SELECT indrelid, role, indexrelid, tree
    FROM pg_index, LATERAL (VALUES (2, indexprs), (3, indpred)) AS trees (role, tree)
    WHERE indrelid = ANY ((SELECT $1)::oid[]) AND tree IS NOT NULL
  UNION ALL
    SELECT polrelid, role, oid, tree
    FROM pg_policy, LATERAL (VALUES (4, polqual), (5, polwithcheck)) AS trees (role, tree)
    WHERE {has_policies} AND polrelid = ANY ((SELECT $1)::oid[]) AND tree IS NOT NULL
  UNION ALL
    SELECT partrelid, 6, 0, partexprs FROM pg_partitioned_table WHERE partrelid = ANY ((SELECT $1)::oid[]) AND partexprs IS NOT NULL
) AS expression (relid, role, id, tree),
LATERAL (SELECT strpos(tree::text, '{VAR ') + strpos(tree::text, '{QUERY ') > 0) AS contents (has_columns)
