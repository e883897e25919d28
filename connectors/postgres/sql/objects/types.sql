SELECT t.oid, pg_get_userbyid(typowner) AS owner, typacl::text[] AS acl, acldefault('T', typowner)::text[] AS default_acl,
       obj_description(t.oid, 'pg_type') AS comment,
       CASE typtype
           WHEN 'e' THEN (SELECT string_agg(quote_literal(enumlabel), E'\n' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid)
           WHEN 'd' THEN format_type(typbasetype, typtypmod)
           WHEN 'c' THEN (
               SELECT string_agg(concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
                                           'COLLATE ' || nullif(nullif(attcollation, 0), 100)::regcollation), E'\n' ORDER BY attnum)
               FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped)
           WHEN 'r' THEN 'RANGE'
           WHEN 'b' THEN format(E'INPUT = %s\nOUTPUT = %s\nINTERNALLENGTH = %s', typinput, typoutput, typlen)
       END AS definition,
       typnotnull AS "notNull", pg_get_expr(typdefaultbin, 0, true) AS "default",
       nullif(nullif(coalesce(rngcollation, typcollation), 0), 100)::regcollation::text AS collation,
       rngsubtype::regtype::text AS subtype, nullif(rngsubdiff::text, '-') AS "subtypeDiff", nullif(rngcanonical::text, '-') AS canonical,
       (SELECT opcname FROM pg_opclass WHERE oid = rngsubopc AND NOT opcdefault) AS "operatorClass",
       (SELECT string_agg(format('%I: %s', attname, description), E'\n' ORDER BY attnum)
        FROM pg_description JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
        WHERE objoid = typrelid AND classoid = 'pg_class'::regclass) AS "fieldComments"
FROM pg_type t LEFT JOIN pg_range ON rngtypid = t.oid
WHERE t.oid = ANY ((SELECT $1)::oid[])
