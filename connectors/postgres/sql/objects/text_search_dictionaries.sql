SELECT oid, pg_get_userbyid(dictowner) AS owner, obj_description(oid, 'pg_ts_dict') AS comment, dictinitoption AS definition,
       (SELECT tmplname FROM pg_ts_template WHERE oid = dicttemplate) AS template
FROM pg_ts_dict
WHERE oid = ANY ((SELECT $1)::oid[])
