-- What only a description of the whole schema reads. It is added once the other tables are filled.
ALTER TABLE sim.schemas ADD principal_id int;
ALTER TABLE sim.objects ADD principal_id int;
ALTER TABLE sim.types ADD system_type_id tinyint;
ALTER TABLE sim.types ADD max_length smallint;
ALTER TABLE sim.types ADD precision tinyint;
ALTER TABLE sim.types ADD scale tinyint;
ALTER TABLE sim.types ADD is_nullable bit;
ALTER TABLE sim.indexes ADD is_unique_constraint bit;
ALTER TABLE sim.indexes ADD data_space_id int;
ALTER TABLE sim.security_policies ADD name nvarchar(128);
ALTER TABLE sim.security_predicates ADD predicate_type_desc nvarchar(60);
ALTER TABLE sim.security_predicates ADD operation_desc nvarchar(60);
ALTER TABLE sim.security_predicates ADD predicate_definition nvarchar(4000);
CREATE TABLE sim.database_principals (principal_id int, name nvarchar(128));
CREATE TABLE sim.database_permissions (
    class tinyint, major_id int, minor_id int, grantee_principal_id int, permission_name nvarchar(128), state char(1));
CREATE TABLE sim.sql_modules (object_id int, definition nvarchar(4000), execute_as_principal_id int);
CREATE TABLE sim.sql_expression_dependencies (referencing_id int, referencing_class tinyint, referenced_id int, referenced_class tinyint);
CREATE TABLE sim.triggers (object_id int, name nvarchar(128), parent_class tinyint, parent_id int, is_ms_shipped bit, is_disabled bit);
CREATE TABLE sim.sequences (
    object_id int, minimum_value bigint, maximum_value bigint, increment bigint, cache_size int, is_cycling bit);
CREATE TABLE sim.synonyms (object_id int, base_object_name nvarchar(1035));
CREATE TABLE sim.table_types (user_type_id int, type_table_object_id int);
CREATE TABLE sim.partition_schemes (data_space_id int, name nvarchar(128), function_id int);
CREATE TABLE sim.partition_functions (function_id int, boundary_value_on_right bit);
CREATE TABLE sim.partition_range_values (function_id int, value int)
GO
UPDATE sim.indexes SET is_unique_constraint = 0;
UPDATE sim.security_policies SET name = N'policy'
