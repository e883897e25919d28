SELECT oid, stxname AS name, pg_get_userbyid(stxowner) AS owner, obj_description(oid, 'pg_statistic_ext') AS comment,
       pg_get_statisticsobjdef(oid) AS definition, nullif(stxstattarget, -1)::text AS target
FROM pg_statistic_ext
WHERE oid = ANY ((SELECT $1)::oid[])
