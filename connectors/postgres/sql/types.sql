-- Spells each type, and follows domains and arrays down to the type underneath.
-- $1 and $2: type OIDs and type modifiers, pair by pair.
SELECT asked.oid, asked.modifier, spelling.text,
       base.arrays, base.typname, base.typtype, base.built_in, base.spelling, base.qualified
FROM unnest($1::oid[], $2::int4[]) AS asked (oid, modifier),
LATERAL (
    -- format_type ignores the snapshot, so it is left the types that only it can spell.
    SELECT CASE WHEN n.nspname = 'pg_catalog' OR asked.modifier <> -1
                THEN format_type(asked.oid, asked.modifier)
                ELSE format('%I.%I%s', n.nspname, coalesce(element.typname, t.typname),
                            CASE WHEN element.oid IS NOT NULL THEN '[]' END)
           END AS text
    FROM pg_type t
    JOIN pg_namespace n ON n.oid = t.typnamespace
    LEFT JOIN pg_type element ON element.oid = t.typelem AND element.typarray = t.oid
    WHERE t.oid = asked.oid
    LIMIT 1
) AS spelling,
LATERAL (
    WITH RECURSIVE layer AS (
        SELECT asked.oid, asked.modifier, 0 AS arrays, 0 AS depth
      UNION ALL
        SELECT CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END,
               CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE layer.modifier END,
               layer.arrays + (t.typtype <> 'd')::int4,
               layer.depth + 1
        FROM layer JOIN pg_type t ON t.oid = layer.oid
        WHERE t.typtype = 'd' OR t.typtype = 'b' AND t.typinput = 'array_in'::regproc
    )
    SELECT last.arrays, t.typname, t.typtype,
           CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace THEN format_type(t.oid, last.modifier) END AS spelling,
           t.typnamespace = 'pg_catalog'::regnamespace AS built_in,
           (SELECT format('%I.%I', nspname, t.typname) FROM pg_namespace WHERE oid = t.typnamespace) AS qualified
    FROM (SELECT * FROM layer ORDER BY depth DESC LIMIT 1) AS last
    JOIN pg_type t ON t.oid = last.oid
) AS base
