-- What lies beneath the names of users' types. $1: their OIDs.
WITH RECURSIVE layer AS (
    SELECT oid AS asked, oid, -1 AS modifier, 0 AS arrays, 0 AS depth FROM unnest($1::oid[]) AS oid
  UNION ALL
    SELECT asked, CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END,
           CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE modifier END,
           arrays + (t.typtype <> 'd')::int4, depth + 1
    FROM layer, LATERAL (SELECT * FROM pg_type WHERE oid = layer.oid OFFSET 0) AS t
    WHERE t.typtype = 'd' OR t.typtype = 'b' AND t.typinput = 'array_in'::regproc
)
-- A row for each domain and array on the way down, and for the type at the bottom.
SELECT asked, t.typtype, arrays > 0,
       CASE WHEN t.typtype = 'c'
            THEN (SELECT format('(%s)', string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum))
                  FROM pg_attribute WHERE attrelid = t.typrelid AND attnum > 0 AND NOT attisdropped)
            ELSE format_type(layer.oid, modifier) END,
       ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = layer.oid ORDER BY enumsortorder),
       ARRAY(SELECT pg_get_expr(conbin, 0, true) FROM pg_constraint
             WHERE conrelid = 0 AND contypid = layer.oid AND contype = 'c' ORDER BY conname),
       t.typnotnull, pg_get_expr(t.typdefaultbin, 0, true)
FROM layer, LATERAL (SELECT * FROM pg_type WHERE oid = layer.oid OFFSET 0) AS t
ORDER BY depth
