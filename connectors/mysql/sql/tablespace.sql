(SELECT MIN(space) FROM information_schema.innodb_tablespaces_brief
 WHERE name = CONCAT(table_schema, '/', table_name) COLLATE utf8_bin)
