# Schemas on which discovery is easy to get wrong. README.md explains the fields.

- id: ms_filtered_unique
  why: A filtered unique index (has_filter) covers only some rows.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/0012fba8a0bfa66945bf77c1329dde07e9e582e3/docs/relational-databases/system-catalog-views/sys-indexes-transact-sql.md
  sql:
    - CREATE SCHEMA c_ms_filtered_unique
    - CREATE TABLE c_ms_filtered_unique.t (email nvarchar(50) NOT NULL, live bit NOT NULL)
    - SET QUOTED_IDENTIFIER ON
    - CREATE UNIQUE INDEX ux ON c_ms_filtered_unique.t (email) WHERE live = 1
  tables:
    c_ms_filtered_unique:
      t: {key: keyless}

- id: ms_include_and_order
  why: Key columns are those with key_ordinal above zero, in that order, whatever other constraints the table has.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/07a65d0d50f4372d4a4af019b733c7b04ad04091/docs/relational-databases/system-catalog-views/sys-index-columns-transact-sql.md
  sql:
    - CREATE SCHEMA c_ms_include_and_order
    - CREATE TABLE c_ms_include_and_order.u (a int NOT NULL, b int NOT NULL, note nvarchar(20) NULL)
    - CREATE UNIQUE INDEX ux ON c_ms_include_and_order.u (b DESC, a) INCLUDE (note)
    - CREATE TABLE c_ms_include_and_order.p (a int NOT NULL, z int NOT NULL, n int NOT NULL UNIQUE, PRIMARY KEY (z, a))
    - CREATE TABLE c_ms_include_and_order.nullable (a int NULL UNIQUE)
  tables:
    c_ms_include_and_order:
      u: {key: ["/b", "/a"], fallback: true}
      p: {key: ["/z", "/a"], fallback: false}
      nullable: {key: keyless}

- id: ms_alias_types
  why: Alias types and sysname resolve to their base system type.
  source: https://github.com/sqlalchemy/sqlalchemy/pull/13178
  sql:
    - CREATE SCHEMA c_ms_alias_types
    - CREATE TYPE c_ms_alias_types.Phone FROM nvarchar(25) NULL
    - CREATE TYPE c_ms_alias_types.Flag FROM bit NOT NULL
    - CREATE TABLE c_ms_alias_types.t (id int NOT NULL PRIMARY KEY, p c_ms_alias_types.Phone NULL, f c_ms_alias_types.Flag NOT NULL, n sysname NOT NULL)
  tables:
    c_ms_alias_types:
      t:
        columns:
          p: {type: [string, "null"], maxLength: 25}
          f: {type: [boolean]}
          "n": {type: [string], maxLength: 128}

- id: ms_clr_types
  why: hierarchyid, geometry and geography share one system_type_id, so a join on it drops or triples their columns.
  source: https://github.com/prisma/prisma-engines/pull/1835
  sql:
    - CREATE SCHEMA c_ms_clr_types
    - CREATE TABLE c_ms_clr_types.t (node hierarchyid NOT NULL PRIMARY KEY, g geography NULL, m geometry NULL, v sql_variant NULL)
  tables:
    c_ms_clr_types:
      t:
        key: ["/node"]
        fallback: false
        columns:
          node: {type: [string], contentEncoding: base64}
          g: {type: []}
          m: {type: []}
          v: {type: []}

- id: ms_lengths
  why: sys.columns.max_length counts bytes, is -1 for max types and 16 for text; timestamp is binary, not a time.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/067d6a0d6f3494babdbf5882648932a48cb0253b/docs/relational-databases/system-catalog-views/sys-columns-transact-sql.md
  sql:
    - CREATE SCHEMA c_ms_lengths
    - CREATE TABLE c_ms_lengths.t (id uniqueidentifier NOT NULL PRIMARY KEY, n nvarchar(10) NULL, big nvarchar(max) NULL, old text NULL, b varbinary(4) NULL, rv rowversion NOT NULL, m money NULL)
  tables:
    c_ms_lengths:
      t:
        columns:
          id: {type: [string], format: uuid}
          "n": {type: [string, "null"], maxLength: 10}
          big: {type: [string, "null"], accepts: [xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx]}
          old: {type: [string, "null"], accepts: [xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx]}
          b: {type: [string, "null"], contentEncoding: base64, maxLength: 8}
          rv: {type: [string], contentEncoding: base64}
          m: {type: [string, "null"], format: number}

- id: ms_turkish_case_sensitive
  why: Under a Turkish case-sensitive collation catalog names work only in their exact case, and tables may differ by case alone (connect to this database).
  source: https://github.com/estuary/connectors/pull/2298
  sql:
    - CREATE DATABASE c_ms_turkish_case_sensitive COLLATE Turkish_CS_AS
    - USE c_ms_turkish_case_sensitive
    - CREATE SCHEMA c_ms_turkish_case_sensitive
    - CREATE TABLE c_ms_turkish_case_sensitive.item (id int NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_turkish_case_sensitive.Item (code int NOT NULL PRIMARY KEY)
  tables:
    c_ms_turkish_case_sensitive:
      item: {key: ["/id"], fallback: false, absent_columns: [code]}
      Item: {key: ["/code"], fallback: false, absent_columns: [id]}

- id: ms_temporal_computed
  why: Hidden period columns and computed columns are real columns, and a history table has no key.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/067d6a0d6f3494babdbf5882648932a48cb0253b/docs/relational-databases/system-catalog-views/sys-columns-transact-sql.md
  min_version: [13]
  sql:
    - CREATE SCHEMA c_ms_temporal_computed
    - SET QUOTED_IDENTIFIER ON
    - CREATE TABLE c_ms_temporal_computed.t (id int NOT NULL PRIMARY KEY, vf datetime2 GENERATED ALWAYS AS ROW START HIDDEN NOT NULL, vt datetime2 GENERATED ALWAYS AS ROW END HIDDEN NOT NULL, PERIOD FOR SYSTEM_TIME (vf, vt)) WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = c_ms_temporal_computed.t_history))
    - CREATE TABLE c_ms_temporal_computed.c (a int NOT NULL, k AS (a + 1) PERSISTED NOT NULL PRIMARY KEY)
  tables:
    c_ms_temporal_computed:
      t:
        key: ["/id"]
        fallback: false
        columns:
          vf: {type: [string], format: "date-time"}
      t_history: {key: keyless}
      c:
        key: ["/k"]
        fallback: false
        columns:
          k: {type: [integer]}

- id: ms_odd_names
  why: Brackets, dots, quotes and non-Latin names break OBJECT_ID on joined strings and non-Unicode literals.
  sql:
    - CREATE SCHEMA c_ms_odd_names
    - CREATE TABLE c_ms_odd_names.[a]]b] ([x/y] int NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_odd_names.[a.b] (id int NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_odd_names.[a'b] (id int NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_odd_names.[заказ] (id int NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_odd_names.[товар] (id int NOT NULL PRIMARY KEY)
    - CREATE VIEW c_ms_odd_names.v AS SELECT 1 AS one
  tables:
    c_ms_odd_names:
      "a]b": {key: ["/x~1y"], fallback: false}
      "a.b": {key: ["/id"], fallback: false}
      "a'b": {key: ["/id"], fallback: false}
      "заказ": {key: ["/id"], fallback: false}
      "товар": {key: ["/id"], fallback: false}
  absent_tables:
    - [c_ms_odd_names, v]

- id: ms_metadata_visibility
  why: A user sees only objects it has a permission on, which may exclude the alias type of a column it can read.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/0655f762e3ee950c67657811b7b249c2e93e939c/docs/relational-databases/security/metadata-visibility-configuration.md
  as_user: c_ms_metadata_visibility_u
  sql:
    - CREATE SCHEMA c_ms_metadata_visibility
    - CREATE LOGIN c_ms_metadata_visibility_u WITH PASSWORD = 'c_ms_metadata_visibility_u', CHECK_POLICY = OFF
    - CREATE USER c_ms_metadata_visibility_u FOR LOGIN c_ms_metadata_visibility_u
    - CREATE TYPE c_ms_metadata_visibility.Code FROM varchar(8) NOT NULL
    - CREATE TABLE c_ms_metadata_visibility.readable (id c_ms_metadata_visibility.Code NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_metadata_visibility.no_grant (id int NOT NULL PRIMARY KEY)
    - GRANT SELECT ON c_ms_metadata_visibility.readable TO c_ms_metadata_visibility_u
  tables:
    c_ms_metadata_visibility:
      readable:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [string], maxLength: 8}
  absent_tables:
    - [c_ms_metadata_visibility, no_grant]

- id: ms_disabled_index
  why: A disabled unique index checks nothing, and a plain index never did.
  sql:
    - CREATE SCHEMA c_ms_disabled_index
    - CREATE TABLE c_ms_disabled_index.t (a int NOT NULL, b int NOT NULL, c int NOT NULL)
    - CREATE UNIQUE INDEX a_disabled ON c_ms_disabled_index.t (a)
    - CREATE INDEX b_plain ON c_ms_disabled_index.t (b)
    - CREATE UNIQUE INDEX c_enforced ON c_ms_disabled_index.t (c)
    - ALTER INDEX a_disabled ON c_ms_disabled_index.t DISABLE
  tables:
    c_ms_disabled_index:
      t: {key: ["/c"], fallback: true}

- id: ms_descriptions
  why: Descriptions are extended properties of one name, among others.
  sql:
    - CREATE SCHEMA c_ms_descriptions
    - CREATE TABLE c_ms_descriptions.t (id int NOT NULL PRIMARY KEY, d decimal(9,2) NULL, at datetime2(3) NULL)
    - EXEC sp_addextendedproperty N'MS_Description', N'Цена', 'SCHEMA', 'c_ms_descriptions', 'TABLE', 't', 'COLUMN', 'd'
    - EXEC sp_addextendedproperty N'Owner', N'Sales', 'SCHEMA', 'c_ms_descriptions', 'TABLE', 't', 'COLUMN', 'at'
  tables:
    c_ms_descriptions:
      t:
        columns:
          d: {description: "Цена", x-source-type: "decimal(9,2)"}
          at: {description: null, x-source-type: "datetime2(3)"}

- id: ms_permissions
  why: Any permission makes a table visible, and a key must be readable.
  as_user: c_ms_permissions_u
  sql:
    - CREATE SCHEMA c_ms_permissions
    - CREATE LOGIN c_ms_permissions_u WITH PASSWORD = 'c_ms_permissions_u', CHECK_POLICY = OFF
    - CREATE USER c_ms_permissions_u FOR LOGIN c_ms_permissions_u
    - CREATE TABLE c_ms_permissions.inserts (id int NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_permissions.hidden_key (id int NOT NULL PRIMARY KEY, v int NULL)
    - GRANT INSERT ON c_ms_permissions.inserts TO c_ms_permissions_u
    - GRANT SELECT (v) ON c_ms_permissions.hidden_key TO c_ms_permissions_u
  tables:
    c_ms_permissions:
      inserts: {key: ["/id"], disabled: true}
      hidden_key: {key: keyless, disabled: false}

- id: ms_data_reader
  why: db_datareader is enough for everything, and a column's DENY outweighs it.
  as_user: c_ms_data_reader_u
  sql:
    - CREATE SCHEMA c_ms_data_reader
    - CREATE LOGIN c_ms_data_reader_u WITH PASSWORD = 'c_ms_data_reader_u', CHECK_POLICY = OFF
    - CREATE USER c_ms_data_reader_u FOR LOGIN c_ms_data_reader_u
    - ALTER ROLE db_datareader ADD MEMBER c_ms_data_reader_u
    - CREATE TABLE c_ms_data_reader.plain (id int NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_data_reader.denied_key (id int NOT NULL PRIMARY KEY, code int NOT NULL UNIQUE)
    - DENY SELECT (id) ON c_ms_data_reader.denied_key TO c_ms_data_reader_u
  tables:
    c_ms_data_reader:
      plain: {key: ["/id"], fallback: false, disabled: false}
      denied_key: {key: ["/code"], fallback: true, disabled: false}

- id: ms_masked
  why: A masked column shows one value for many, and so does a column that is computed from it.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/00e01244edabb266fbdde9727001a4f3d2272fd4/docs/relational-databases/security/dynamic-data-masking.md
  as_user: c_ms_masked_u
  sql:
    - CREATE SCHEMA c_ms_masked
    - CREATE LOGIN c_ms_masked_u WITH PASSWORD = 'c_ms_masked_u', CHECK_POLICY = OFF
    - CREATE USER c_ms_masked_u FOR LOGIN c_ms_masked_u
    - ALTER ROLE db_datareader ADD MEMBER c_ms_masked_u
    - CREATE TABLE c_ms_masked.t (email varchar(9) MASKED WITH (FUNCTION = 'email()') NOT NULL PRIMARY KEY, code int NOT NULL UNIQUE)
    - CREATE TABLE c_ms_masked.computed (a int MASKED WITH (FUNCTION = 'default()') NOT NULL, k AS (a + 1) PERSISTED NOT NULL PRIMARY KEY)
  tables:
    c_ms_masked:
      t:
        key: ["/code"]
        fallback: true
        columns:
          email: {type: [string], accepts: [aXXX@XXXX.com]}
      computed: {key: keyless}

- id: ms_unmasked
  why: A login with UNMASK gets the true values, but a masked column is still no key.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/00e01244edabb266fbdde9727001a4f3d2272fd4/docs/relational-databases/security/dynamic-data-masking.md
  sql:
    - CREATE SCHEMA c_ms_unmasked
    - CREATE TABLE c_ms_unmasked.t (email varchar(9) MASKED WITH (FUNCTION = 'email()') NOT NULL PRIMARY KEY)
    - CREATE TABLE c_ms_unmasked.computed (a int MASKED WITH (FUNCTION = 'default()') NOT NULL, k AS (a + 1) PERSISTED NOT NULL PRIMARY KEY)
  tables:
    c_ms_unmasked:
      t:
        key: keyless
        columns:
          email: {type: [string], maxLength: 9}
      computed: {key: ["/k"]}

- id: ms_always_encrypted
  why: The catalog gives an encrypted column's plaintext type, but a client without the keys gets bytes.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/02f89d15b11566a7a2aed0cb227dc477cb49e80e/docs/connect/ado-net/sql/sqlclient-support-always-encrypted.md
  sql:
    - CREATE SCHEMA c_ms_always_encrypted
    - CREATE COLUMN MASTER KEY master_key WITH (KEY_STORE_PROVIDER_NAME = 'NO_STORE', KEY_PATH = 'nowhere')
    - CREATE COLUMN ENCRYPTION KEY column_key WITH VALUES (COLUMN_MASTER_KEY = master_key, ALGORITHM = 'RSA_OAEP', ENCRYPTED_VALUE = 0x01)
    - >-
      CREATE TABLE c_ms_always_encrypted.t (
      ssn char(11) COLLATE Latin1_General_BIN2 ENCRYPTED WITH (ENCRYPTION_TYPE = DETERMINISTIC,
      ALGORITHM = 'AEAD_AES_256_CBC_HMAC_SHA_256', COLUMN_ENCRYPTION_KEY = column_key) NOT NULL PRIMARY KEY,
      born date ENCRYPTED WITH (ENCRYPTION_TYPE = RANDOMIZED,
      ALGORITHM = 'AEAD_AES_256_CBC_HMAC_SHA_256', COLUMN_ENCRYPTION_KEY = column_key) NULL)
  tables:
    c_ms_always_encrypted:
      t:
        key: keyless
        columns:
          ssn: {type: [string], contentEncoding: base64, maxLength: null, x-source-type: "char(11) encrypted"}
          born: {type: [string, "null"], contentEncoding: base64, format: null}

- id: ms_json_and_vector
  why: A vector's system type is varbinary, and its dimensions are in columns that older servers lack.
  source: https://github.com/MicrosoftDocs/sql-docs/blob/4e3c79e97cd8a72ca8d7162583f5f9163fd81891/docs/t-sql/data-types/vector-data-type.md
  min_version: [17]
  sql:
    - CREATE SCHEMA c_ms_json_and_vector
    - ALTER DATABASE SCOPED CONFIGURATION SET PREVIEW_FEATURES = ON
    - CREATE TABLE c_ms_json_and_vector.t (j json NULL, v vector(3) NULL, h vector(6, float16) NULL)
  tables:
    c_ms_json_and_vector:
      t:
        columns:
          j: {type: [], x-source-type: json}
          v: {type: [], x-source-type: "vector(3)"}
          h: {type: [], x-source-type: "vector(6,float16)"}
