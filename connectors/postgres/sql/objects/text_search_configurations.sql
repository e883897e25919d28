SELECT oid, pg_get_userbyid(cfgowner) AS owner, obj_description(oid, 'pg_ts_config') AS comment,
       (SELECT string_agg(format('%s WITH %s', alias, mapdict::regdictionary), E'\n' ORDER BY tokid, mapseqno)
        FROM pg_ts_config_map JOIN ts_token_type(cfgparser) ON tokid = maptokentype WHERE mapcfg = c.oid) AS definition
FROM pg_ts_config c
WHERE oid = ANY ((SELECT $1)::oid[])
