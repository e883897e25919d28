-- How many statements have begun that can take a table's file out of its folder for a moment.
SHOW GLOBAL STATUS WHERE variable_name IN (
    'Com_alter_table', 'Com_create_index', 'Com_create_table', 'Com_drop_index', 'Com_drop_table',
    'Com_optimize', 'Com_rename_table', 'Com_repair', 'Com_truncate'
)
