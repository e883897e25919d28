SELECT oid, pg_get_userbyid(opfowner) AS owner, obj_description(oid, 'pg_opfamily') AS comment,
       (SELECT string_agg(member, E'\n' ORDER BY member COLLATE "C") FROM (
            SELECT format('OPERATOR %s %s', amopstrategy, amopopr::regoperator) FROM pg_amop WHERE amopfamily = f.oid
          UNION ALL
            SELECT format('FUNCTION %s %s', amprocnum, amproc::regprocedure) FROM pg_amproc WHERE amprocfamily = f.oid
        ) AS members (member)) AS definition
FROM pg_opfamily f
WHERE oid = ANY ((SELECT $1)::oid[])
