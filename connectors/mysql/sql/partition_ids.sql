SELECT name, table_id FROM information_schema.innodb_sys_tables WHERE name LIKE '%#%'
