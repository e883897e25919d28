-- $1: the tables' quoted names.
SELECT attname, format_type(atttypid, atttypmod), NOT attnotnull,
       coalesce((SELECT collname FROM pg_collation WHERE oid = attcollation), ''),
       ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = ANY (parts.types) ORDER BY enumtypid, enumsortorder),
       base.typname = 'citext'
           OR EXISTS (SELECT FROM pg_collation WHERE oid = attcollation AND NOT collisdeterministic),
       base.typname = 'citext' AND NOT has_schema_privilege(base.typnamespace, 'USAGE'),
       atttypid,
       -- Lower OIDs are the server's own.
       concat_ws(' ', CASE WHEN atttypid >= 16384 THEN base.typname END, locale.facts) AS meaning,
       attnum::int, attrelid, attcollation,
       -- Whether the column may have been altered since the snapshot began, or a label or a field in its type.
       {is_superseded},
       atttypid >= 16384
           AND (parts.is_altered OR EXISTS (SELECT FROM pg_enum WHERE enumtypid = ANY (parts.types) AND {is_superseded})),
       concat(parts.names, CASE WHEN attgenerated = 'v' THEN
           (SELECT md5(adbin::text) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END) AS derivation
FROM pg_attribute,
-- The type beneath any domains.
LATERAL (
    WITH RECURSIVE layer AS (
        SELECT oid, typname, typnamespace, typbasetype, typelem FROM pg_type WHERE oid = atttypid
      UNION ALL
        SELECT t.oid, t.typname, t.typnamespace, t.typbasetype, t.typelem
        FROM layer JOIN pg_type t ON t.oid = layer.typbasetype
    )
    SELECT * FROM layer WHERE typbasetype = 0
) AS base,
-- The fields of a composite, and all the types that could be enums.
LATERAL (
    SELECT ARRAY[base.oid, base.typelem] || array_agg(f.atttypid) AS types,
           string_agg(f.attname, ' ' ORDER BY f.attnum) AS names,
           coalesce(bool_or({is_superseded} OR EXISTS (SELECT FROM pg_class WHERE oid = f.attrelid AND {is_superseded})), false) AS is_altered
    FROM pg_attribute f
    WHERE base.oid >= 16384 AND f.attnum > 0
      AND f.attrelid = ANY (ARRAY(SELECT typrelid FROM pg_type WHERE oid IN (base.oid, base.typelem)))
) AS parts,
-- What its collation stands for. The catalog's columns for that differ between versions.
LATERAL (
    SELECT string_agg(value, ' ' ORDER BY value COLLATE "C") AS facts
    FROM pg_collation c, jsonb_each_text(
        CASE WHEN collprovider = 'd'
             THEN (SELECT to_jsonb(d) FROM pg_database d WHERE datname = current_database())
             ELSE to_jsonb(c) END)
    WHERE c.oid = attcollation AND key ~ '(collate|locale|icurules|deterministic)$'
) AS locale
WHERE attrelid = ANY ($1::regclass[]) AND attnum > 0 AND NOT attisdropped
  -- A column that has lost its name since the snapshot began is gone.
  AND CASE WHEN {is_superseded}
           THEN (pg_identify_object_as_address('pg_class'::regclass, attrelid, attnum)).object_names[3] = attname
           ELSE true END
