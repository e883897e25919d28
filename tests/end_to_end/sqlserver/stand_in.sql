-- The catalog views that the backend reads, as ordinary tables with the documented column types.
CREATE SCHEMA sim
GO
CREATE TABLE sim.databases (name nvarchar(128), is_cdc_enabled bit);
CREATE TABLE sim.schemas (schema_id int, name nvarchar(128));
CREATE TABLE sim.objects (
    object_id int, schema_id int, name nvarchar(128), type varchar(2), is_ms_shipped bit, modify_date datetime);
CREATE TABLE sim.tables (object_id int, is_external bit, is_tracked_by_cdc bit);
CREATE TABLE sim.types (
    user_type_id int, schema_id int, name nvarchar(128), is_user_defined bit, is_assembly_type bit,
    is_table_type bit);
CREATE TABLE sim.columns (
    object_id int, column_id int, name nvarchar(128), user_type_id int, system_type_id tinyint,
    max_length smallint, precision tinyint, scale tinyint, is_nullable bit, is_hidden bit,
    generated_always_type tinyint, collation_name nvarchar(128));
CREATE TABLE sim.indexes (
    object_id int, index_id int, name nvarchar(128), is_unique bit, is_primary_key bit, has_filter bit,
    is_disabled bit, is_hypothetical bit, type tinyint);
CREATE TABLE sim.index_columns (object_id int, index_id int, column_id int, key_ordinal tinyint);
CREATE TABLE sim.extended_properties (
    class tinyint, major_id int, minor_id int, name nvarchar(128), value nvarchar(4000));
CREATE TABLE sim.foreign_key_columns (
    constraint_object_id int, constraint_column_id int, parent_object_id int, parent_column_id int,
    referenced_object_id int, referenced_column_id int);
CREATE TABLE sim.partitions (object_id int, index_id int, [rows] bigint);
CREATE TABLE sim.denials (securable nvarchar(600), column_name nvarchar(128));
GO
-- Stands for HAS_PERMS_BY_NAME, under a name of the same length.
CREATE FUNCTION sim.has_the_perms(
    @securable nvarchar(600), @class nvarchar(60), @permission nvarchar(128),
    @part nvarchar(128), @part_class nvarchar(60))
RETURNS int AS BEGIN
    RETURN CASE WHEN EXISTS (SELECT 1 FROM sim.denials
                             WHERE securable = @securable AND (@part IS NULL OR column_name = @part))
                THEN 0 ELSE 1 END
END
