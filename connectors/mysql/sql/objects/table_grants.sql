SELECT db, table_name, 0, CONCAT(user, '@', host), CONCAT(user, '@', host), table_priv, ''
FROM {source} mysql.tables_priv
WHERE {condition}
