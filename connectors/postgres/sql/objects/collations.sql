-- The catalog's columns for its locale differ between versions.
SELECT oid, pg_get_userbyid(collowner) AS owner, obj_description(oid, 'pg_collation') AS comment,
       CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END AS provider,
       NOT collisdeterministic AS nondeterministic,
       (SELECT string_agg(DISTINCT value, ' ') FROM jsonb_each_text(to_jsonb(c)) WHERE key ~ '(collate|ctype|locale|icurules)$') AS locale
FROM pg_collation c
WHERE oid = ANY ((SELECT $1)::oid[])
