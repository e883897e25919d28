# Schemas on which discovery is easy to get wrong. README.md explains the fields.

- id: my_key_order
  why: Key order comes from the index rather than the table, and a unique index that the server displays as PRI is still a fallback key.
  source: https://github.com/risingwavelabs/risingwave/issues/26846
  sql:
    - CREATE DATABASE c_my_key_order CHARACTER SET utf8mb4
    - CREATE TABLE c_my_key_order.pk (a int, b int, c int, PRIMARY KEY (c, a, b))
    - CREATE TABLE c_my_key_order.promoted (a int NOT NULL, b int NOT NULL, UNIQUE KEY u (b, a))
  tables:
    c_my_key_order:
      pk: {key: ["/c", "/a", "/b"], fallback: false}
      promoted: {key: ["/b", "/a"], fallback: true}

- id: my_merge_table
  why: A MERGE table shows the primary key of its parts but does not enforce it across them.
  sql:
    - CREATE DATABASE c_my_merge_table CHARACTER SET utf8mb4
    - CREATE TABLE c_my_merge_table.p1 (id int PRIMARY KEY) ENGINE=MyISAM
    - CREATE TABLE c_my_merge_table.p2 (id int PRIMARY KEY) ENGINE=MyISAM
    - CREATE TABLE c_my_merge_table.merged (id int PRIMARY KEY) ENGINE=MERGE UNION=(c_my_merge_table.p1, c_my_merge_table.p2)
  tables:
    c_my_merge_table:
      p1: {key: ["/id"], fallback: false}
      merged: {key: keyless}

- id: my_float_key
  why: Flow keys cannot be fractional numbers, so a DOUBLE key column must be a string.
  sql:
    - CREATE DATABASE c_my_float_key CHARACTER SET utf8mb4
    - CREATE TABLE c_my_float_key.t (k double PRIMARY KEY, v double)
  tables:
    c_my_float_key:
      t:
        key: ["/k"]
        fallback: false
        columns:
          k: {type: [string], format: number}
          v: {type: [number, "null"]}

- id: my_enum_labels
  why: Enum labels may hold commas, quotes, brackets, backslashes and newlines, and any enum column can hold the empty error value.
  source: https://github.com/prisma/orm/issues/22611
  sql:
    - CREATE DATABASE c_my_enum_labels CHARACTER SET utf8mb4
    - CREATE TABLE c_my_enum_labels.t (id int PRIMARY KEY, e enum('a,b','it''s','x'',''y','(p)','C:\\new','l1\nl2','q"q','unsigned') NOT NULL, n enum('','x'), s set('a','b') NOT NULL)
  tables:
    c_my_enum_labels:
      t:
        columns:
          e: {type: [string], enum: ["", "a,b", "it's", "x','y", "(p)", "C:\\new", "l1\nl2", "q\"q", unsigned]}
          "n": {type: [string, "null"], enum: ["", x, null]}
          s: {type: [string], accepts: ["", "a,b"]}

- id: my_enum_emoji
  why: information_schema turns four-byte characters in enum labels into question marks, so an enum list built from it rejects real rows.
  sql:
    - CREATE DATABASE c_my_enum_emoji CHARACTER SET utf8mb4
    - CREATE TABLE c_my_enum_emoji.t (id int PRIMARY KEY, e enum('ok','😀','é') CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL)
  tables:
    c_my_enum_emoji:
      t:
        columns:
          e: {type: [string], accepts: [ok, "😀", "é"]}

- id: my_numbers_and_lengths
  why: tinyint(1) is not limited to 0 and 1, unsigned and bit values reach 2^64-1, and lengths count characters or base64 text.
  source: https://github.com/airbytehq/airbyte/issues/76180
  sql:
    - CREATE DATABASE c_my_numbers_and_lengths CHARACTER SET utf8mb4
    - CREATE TABLE c_my_numbers_and_lengths.t (id bigint unsigned PRIMARY KEY, flag tinyint(1), z int(5) unsigned zerofill, b1 bit(1), b64 bit(64), y year, d decimal(65,30) unsigned, v varchar(4), vb varchar(4) CHARACTER SET binary, bn binary(16), tm time)
  tables:
    c_my_numbers_and_lengths:
      t:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [integer], accepts: [18446744073709551615]}
          flag: {type: [integer, "null"], accepts: [-128, 127]}
          z: {type: [integer, "null"]}
          b1: {type: [integer, "null"]}
          b64: {type: [integer, "null"], accepts: [18446744073709551615]}
          "y": {type: [integer, "null"]}
          d: {type: [string, "null"], format: number}
          v: {type: [string, "null"], maxLength: 4}
          vb: {type: [string, "null"], contentEncoding: base64, maxLength: 8}
          bn: {type: [string, "null"], contentEncoding: base64, maxLength: 24}
          tm: {type: [string, "null"], accepts: ["-838:59:59"]}

- id: my_spatial_json
  why: MySQL 8 names the collection type geomcollection while MariaDB and MySQL 5.7 say geometrycollection.
  only_on: mysql
  min_version: [8, 0, 11]
  sql:
    - CREATE DATABASE c_my_spatial_json CHARACTER SET utf8mb4
    - CREATE TABLE c_my_spatial_json.t (id int PRIMARY KEY, g geometrycollection, p point, j json NOT NULL)
  tables:
    c_my_spatial_json:
      t:
        columns:
          g: {type: [string, "null"]}
          p: {type: [string, "null"]}
          j: {type: []}

- id: my_case_only_names
  why: With lower_case_table_names=0 names that differ only by case or accent are different tables, though MariaDB's information_schema compares them as equal.
  source: https://github.com/doctrine/dbal/pull/7462
  sql:
    - CREATE DATABASE c_my_case_only_names CHARACTER SET utf8mb4
    - CREATE DATABASE c_my_case_only_names_x
    - CREATE DATABASE c_my_case_only_names_X
    - CREATE TABLE c_my_case_only_names.item (a int, b int, PRIMARY KEY (b, a))
    - CREATE TABLE c_my_case_only_names.Item (c varchar(5) PRIMARY KEY)
    - CREATE TABLE c_my_case_only_names.`ítem` (d int NOT NULL UNIQUE)
    - CREATE TABLE c_my_case_only_names_x.t (lo int PRIMARY KEY)
    - CREATE TABLE c_my_case_only_names_X.t (up int PRIMARY KEY)
  tables:
    c_my_case_only_names:
      item: {key: ["/b", "/a"], fallback: false, absent_columns: [c, d]}
      Item: {key: ["/c"], fallback: false, absent_columns: [a, b, d]}
      "ítem": {key: ["/d"], fallback: true, absent_columns: [a, b, c]}
    c_my_case_only_names_x:
      t: {key: ["/lo"], fallback: false, absent_columns: [up]}
    c_my_case_only_names_X:
      t: {key: ["/up"], fallback: false, absent_columns: [lo]}

- id: my_broken_view
  why: A view whose table is gone must not stop discovery, and a partitioned table is one table.
  sql:
    - CREATE DATABASE c_my_broken_view CHARACTER SET utf8mb4
    - CREATE TABLE c_my_broken_view.gone (id int)
    - CREATE VIEW c_my_broken_view.broken AS SELECT id FROM c_my_broken_view.gone
    - DROP TABLE c_my_broken_view.gone
    - CREATE TABLE c_my_broken_view.t (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 3
  tables:
    c_my_broken_view:
      t: {key: ["/id"], fallback: false}
  absent_tables:
    - [c_my_broken_view, broken]
    - [c_my_broken_view, gone]

- id: my_column_grants
  why: Column grants hide columns from information_schema, so a key that names a hidden column, or only its visible part, is wrong.
  source: https://github.com/singer-io/tap-postgres/pull/60
  as_user: c_my_column_grants_u
  sql:
    - CREATE DATABASE c_my_column_grants CHARACTER SET utf8mb4
    - CREATE USER 'c_my_column_grants_u'@'%' IDENTIFIED BY 'c_my_column_grants_u'
    - CREATE TABLE c_my_column_grants.first_part (a int, b int, v int, PRIMARY KEY (a, b))
    - GRANT SELECT (a, v) ON c_my_column_grants.first_part TO 'c_my_column_grants_u'@'%'
    - CREATE TABLE c_my_column_grants.second_part (a int, b int, v int, PRIMARY KEY (a, b))
    - GRANT SELECT (b, v) ON c_my_column_grants.second_part TO 'c_my_column_grants_u'@'%'
    - CREATE TABLE c_my_column_grants.whole_key (a int PRIMARY KEY, secret int)
    - GRANT SELECT (a) ON c_my_column_grants.whole_key TO 'c_my_column_grants_u'@'%'
    - CREATE TABLE c_my_column_grants.readable (id int PRIMARY KEY)
    - GRANT SELECT ON c_my_column_grants.readable TO 'c_my_column_grants_u'@'%'
    - CREATE TABLE c_my_column_grants.no_grant (id int PRIMARY KEY)
    - INSERT INTO c_my_column_grants.first_part VALUES (1,1,0),(1,2,0)
  tables:
    c_my_column_grants:
      first_part:
        key: keyless
        columns:
          a: {type: [integer]}
          v: {type: [integer, "null"]}
        absent_columns: [b]
      second_part: {key: keyless, absent_columns: [a]}
      whole_key: {absent_columns: [secret]}
      readable: {key: ["/id"], fallback: false}
  absent_tables:
    - [c_my_column_grants, no_grant]

- id: my_invisible_generated
  why: Invisible and generated columns are real columns, and a generated invisible primary key is a real key.
  source: https://github.com/estuary/connectors/issues/5188
  only_on: mysql
  min_version: [8, 0, 30]
  sql:
    - CREATE DATABASE c_my_invisible_generated CHARACTER SET utf8mb4
    - CREATE TABLE c_my_invisible_generated.t (id int INVISIBLE PRIMARY KEY, a int, v int AS (a + 1) VIRTUAL, s int AS (a + 2) STORED)
    - SET SESSION sql_generate_invisible_primary_key = ON
    - CREATE TABLE c_my_invisible_generated.gipk (a int)
    - SET SESSION sql_generate_invisible_primary_key = OFF
  tables:
    c_my_invisible_generated:
      t:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [integer]}
          v: {type: [integer, "null"]}
          s: {type: [integer, "null"]}
      gipk:
        key: ["/my_row_id"]
        fallback: false
        columns:
          my_row_id: {type: [integer]}

- id: ma_json_alias
  why: MariaDB reports JSON as longtext and only a json_valid check tells it from text.
  source: https://github.com/PomeloFoundation/Pomelo.EntityFrameworkCore.MySql/issues/1388
  only_on: mariadb
  min_version: [10, 4, 3]
  sql:
    - CREATE DATABASE c_ma_json_alias CHARACTER SET utf8mb4
    - CREATE TABLE c_ma_json_alias.t (id int PRIMARY KEY, j json, old json, txt longtext COLLATE utf8mb4_bin)
    - ALTER TABLE c_ma_json_alias.t CHANGE old renamed json
    - CREATE TABLE c_ma_json_alias.other (id int PRIMARY KEY, j longtext)
  tables:
    c_ma_json_alias:
      t:
        columns:
          j: {type: []}
          renamed: {type: []}
          txt: {type: [string, "null"]}
      other:
        columns:
          j: {type: [string, "null"]}

- id: ma_system_versioned
  why: System-versioned tables have their own table_type and a row-end column slipped into the key; sequences are not tables.
  source: https://github.com/SeaQL/sea-schema/pull/76
  only_on: mariadb
  min_version: [10, 3, 4]
  sql:
    - CREATE DATABASE c_ma_system_versioned CHARACTER SET utf8mb4
    - CREATE TABLE c_ma_system_versioned.implicit (id int PRIMARY KEY, v int) WITH SYSTEM VERSIONING
    - CREATE TABLE c_ma_system_versioned.explicit (id int PRIMARY KEY, v int, rs timestamp(6) GENERATED ALWAYS AS ROW START, re timestamp(6) GENERATED ALWAYS AS ROW END, PERIOD FOR SYSTEM_TIME (rs, re)) WITH SYSTEM VERSIONING
    - CREATE SEQUENCE c_ma_system_versioned.seq
  tables:
    c_ma_system_versioned:
      implicit: {key: ["/id"], fallback: false, absent_columns: [row_start, row_end]}
      explicit: {key: ["/id"], fallback: false}
  absent_tables:
    - [c_ma_system_versioned, seq]

- id: ma_own_types
  why: uuid, inet4, inet6 and compressed columns are strings, and a hash-backed unique index on text is a key without exposing its hidden column.
  only_on: mariadb
  min_version: [10, 10]
  sql:
    - CREATE DATABASE c_ma_own_types CHARACTER SET utf8mb4
    - CREATE TABLE c_ma_own_types.t (ip inet6 PRIMARY KEY, ip4 inet4, u uuid, c varchar(10) COMPRESSED)
    - CREATE TABLE c_ma_own_types.long_unique (body text NOT NULL, UNIQUE (body))
  tables:
    c_ma_own_types:
      t:
        key: ["/ip"]
        fallback: false
        columns:
          ip: {type: [string]}
          ip4: {type: [string, "null"]}
          u: {type: [string, "null"], format: uuid}
          c: {type: [string, "null"], maxLength: 10}
      long_unique: {key: ["/body"], fallback: true, absent_columns: [DB_ROW_HASH_1]}

- id: my_partial_key_parts
  why: A prefix makes its whole column unique, but an expression makes no column so.
  only_on: mysql
  min_version: [8, 0, 13]
  sql:
    - CREATE DATABASE c_my_partial_key_parts
    - CREATE TABLE c_my_partial_key_parts.prefixed (a text NOT NULL, UNIQUE (a(5)))
    - CREATE TABLE c_my_partial_key_parts.functional (a int NOT NULL, b int NOT NULL, UNIQUE (a, (abs(b))))
  tables:
    c_my_partial_key_parts:
      prefixed: {key: ["/a"], fallback: true}
      functional: {key: keyless}

- id: my_odd_names
  why: No name can alter a query, and comments arrive whole.
  sql:
    - CREATE DATABASE `c_my_odd_names'; --`
    - CREATE TABLE `c_my_odd_names'; --`.`a``b"c\` (`x/y` int PRIMARY KEY COMMENT 'it''s é')
    - CREATE TABLE `c_my_odd_names'; --`.`{condition}%_` (id int PRIMARY KEY)
    - CREATE TABLE `c_my_odd_names'; --`.`заказ` (id int PRIMARY KEY)
  tables:
    "c_my_odd_names'; --":
      "a`b\"c\\":
        key: ["/x~1y"]
        columns:
          "x/y": {description_contains: "it's é"}
      "{condition}%_": {key: ["/id"]}
      "заказ": {key: ["/id"]}

- id: my_grants_without_select
  why: A table shows up for any privilege on it, with or without its columns, and a role's grants count.
  min_version: [8]
  as_user: c_my_grants_u
  sql:
    - CREATE DATABASE c_my_grants
    - DROP ROLE IF EXISTS c_my_grants_role
    - CREATE ROLE c_my_grants_role
    - CREATE USER c_my_grants_u IDENTIFIED BY 'c_my_grants_u'
    - GRANT c_my_grants_role TO c_my_grants_u
    - SET DEFAULT ROLE c_my_grants_role /*!80000 TO */ /*M! FOR */ c_my_grants_u
    - CREATE TABLE c_my_grants.by_role (id int PRIMARY KEY); GRANT SELECT ON c_my_grants.by_role TO c_my_grants_role
    - CREATE TABLE c_my_grants.inserts (id int PRIMARY KEY); GRANT INSERT ON c_my_grants.inserts TO c_my_grants_u
    - CREATE TABLE c_my_grants.deletes (id int PRIMARY KEY); GRANT DELETE ON c_my_grants.deletes TO c_my_grants_u
  tables:
    c_my_grants:
      by_role: {key: ["/id"], disabled: false}
      inserts: {key: ["/id"], disabled: true}
      deletes: {key: keyless, disabled: true}
