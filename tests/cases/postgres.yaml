# Schemas on which discovery is easy to get wrong. README.md explains the fields.

- id: pg_pk_include
  why: A primary key keeps its declared order and its INCLUDE payload is not part of it.
  source: https://github.com/pgjdbc/pgjdbc/issues/3430
  sql:
    - CREATE SCHEMA c_pg_pk_include
    - CREATE TABLE c_pg_pk_include.t (a int, b int, note text, PRIMARY KEY (b, a) INCLUDE (note))
  tables:
    c_pg_pk_include:
      t:
        key: ["/b", "/a"]
        fallback: false
        columns:
          note: {type: [string, "null"]}

- id: pg_partial_unique
  why: A partial unique index allows duplicates outside its predicate, so it is no key.
  source: https://github.com/prisma/orm/issues/3373
  sql:
    - CREATE SCHEMA c_pg_partial_unique
    - CREATE TABLE c_pg_partial_unique.only_partial (email text NOT NULL, live bool NOT NULL)
    - CREATE UNIQUE INDEX ON c_pg_partial_unique.only_partial (email) WHERE live
    - CREATE TABLE c_pg_partial_unique.with_full (email text NOT NULL, live bool NOT NULL, n int NOT NULL)
    - CREATE UNIQUE INDEX a_partial ON c_pg_partial_unique.with_full (email) WHERE live
    - CREATE UNIQUE INDEX z_full ON c_pg_partial_unique.with_full (n)
  tables:
    c_pg_partial_unique:
      only_partial: {key: keyless}
      with_full: {key: ["/n"], fallback: true}

- id: pg_nullable_and_deferrable
  why: A nullable unique column can repeat NULL, while a deferrable constraint still holds for every committed state.
  sql:
    - CREATE SCHEMA c_pg_nullable_and_deferrable
    - CREATE TABLE c_pg_nullable_and_deferrable.nullable (a int NOT NULL, b int, UNIQUE (a, b))
    - CREATE TABLE c_pg_nullable_and_deferrable.deferred_pk (a int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED)
    - CREATE TABLE c_pg_nullable_and_deferrable.deferred_uq (a int NOT NULL UNIQUE DEFERRABLE INITIALLY DEFERRED)
  tables:
    c_pg_nullable_and_deferrable:
      nullable: {key: keyless}
      deferred_pk: {key: ["/a"], fallback: false}
      deferred_uq: {key: ["/a"], fallback: true}

- id: pg_unkeyable_types
  why: Flow keys must be integers, strings or booleans, so a jsonb or array primary key cannot be the key and a float key must be a string.
  source: https://github.com/estuary/connectors/pull/971
  sql:
    - CREATE SCHEMA c_pg_unkeyable_types
    - CREATE TABLE c_pg_unkeyable_types.j (k jsonb PRIMARY KEY)
    - CREATE TABLE c_pg_unkeyable_types.arr (k int[] PRIMARY KEY, n int NOT NULL UNIQUE)
    - CREATE TABLE c_pg_unkeyable_types.f (k float8 PRIMARY KEY, v float8)
  tables:
    c_pg_unkeyable_types:
      j: {key: keyless}
      arr: {key: ["/n"], fallback: true}
      f:
        key: ["/k"]
        fallback: false
        columns:
          k: {type: [string], format: number}
          v: {type: [number, string, "null"], format: number}

- id: pg_partitions
  why: Only the root of a partition tree is a table; its unique index is a key unless it was made ON ONLY and never attached.
  source: https://github.com/estuary/connectors/pull/917
  sql:
    - CREATE SCHEMA c_pg_partitions
    - CREATE TABLE c_pg_partitions.root (a int NOT NULL, b int NOT NULL, UNIQUE (b, a)) PARTITION BY RANGE (a)
    - CREATE TABLE c_pg_partitions.mid PARTITION OF c_pg_partitions.root FOR VALUES FROM (0) TO (10) PARTITION BY HASH (b)
    - CREATE TABLE c_pg_partitions.leaf PARTITION OF c_pg_partitions.mid FOR VALUES WITH (MODULUS 1, REMAINDER 0)
    - CREATE TABLE c_pg_partitions.half (a int NOT NULL) PARTITION BY LIST (a)
    - CREATE TABLE c_pg_partitions.half_d PARTITION OF c_pg_partitions.half DEFAULT
    - CREATE UNIQUE INDEX ON ONLY c_pg_partitions.half (a)
  tables:
    c_pg_partitions:
      root: {key: ["/b", "/a"], fallback: true}
      half: {key: keyless}
  absent_tables:
    - [c_pg_partitions, mid]
    - [c_pg_partitions, leaf]
    - [c_pg_partitions, half_d]

- id: pg_inheritance
  why: An INHERITS child is a table of its own that gets the columns but not the primary key.
  source: https://github.com/debezium/debezium/pull/5159
  sql:
    - CREATE SCHEMA c_pg_inheritance
    - CREATE TABLE c_pg_inheritance.parent (id int PRIMARY KEY)
    - CREATE TABLE c_pg_inheritance.child (extra text) INHERITS (c_pg_inheritance.parent)
  tables:
    c_pg_inheritance:
      parent: {key: ["/id"], fallback: false, absent_columns: [extra]}
      child:
        key: keyless
        columns:
          id: {type: [integer]}
          extra: {type: [string, "null"]}

- id: pg_relation_kinds
  why: Views, foreign and unlogged tables, sequences and composite types get no binding; a table without columns does, and dropped columns stay hidden.
  source: https://github.com/sqlalchemy/sqlalchemy/issues/7117
  sql:
    - CREATE SCHEMA c_pg_relation_kinds
    - CREATE TABLE c_pg_relation_kinds.empty ()
    - CREATE TABLE c_pg_relation_kinds.t (gone int, id int PRIMARY KEY, v text)
    - ALTER TABLE c_pg_relation_kinds.t DROP COLUMN gone
    - COMMENT ON COLUMN c_pg_relation_kinds.t.v IS 'kept note'
    - CREATE VIEW c_pg_relation_kinds.v AS SELECT id FROM c_pg_relation_kinds.t
    - CREATE MATERIALIZED VIEW c_pg_relation_kinds.mv AS SELECT id FROM c_pg_relation_kinds.t
    - CREATE SEQUENCE c_pg_relation_kinds.seq
    - CREATE TYPE c_pg_relation_kinds.comp AS (a int)
    - CREATE UNLOGGED TABLE c_pg_relation_kinds.unl (id int PRIMARY KEY)
    - CREATE FOREIGN DATA WRAPPER c_pg_relation_kinds_fdw
    - CREATE SERVER c_pg_relation_kinds_srv FOREIGN DATA WRAPPER c_pg_relation_kinds_fdw
    - CREATE FOREIGN TABLE c_pg_relation_kinds.ft (id int) SERVER c_pg_relation_kinds_srv
  tables:
    c_pg_relation_kinds:
      empty: {key: keyless}
      t:
        key: ["/id"]
        fallback: false
        columns:
          v: {type: [string, "null"], description_contains: "kept note"}
        absent_columns: [gone, "........pg.dropped.1........", ctid, xmin]
  absent_tables:
    - [c_pg_relation_kinds, v]
    - [c_pg_relation_kinds, mv]
    - [c_pg_relation_kinds, seq]
    - [c_pg_relation_kinds, comp]
    - [c_pg_relation_kinds, unl]
    - [c_pg_relation_kinds, ft]

- id: pg_extension_tables
  why: Tables that belong to an extension, and TimescaleDB chunks (which are not extension members), are noise; imitated here without TimescaleDB.
  source: https://github.com/hasura/ndc-postgres/pull/663
  sql:
    - CREATE SCHEMA c_pg_extension_tables
    - CREATE EXTENSION tcn SCHEMA c_pg_extension_tables
    - CREATE TABLE c_pg_extension_tables.ext_config (id int PRIMARY KEY)
    - ALTER EXTENSION tcn ADD TABLE c_pg_extension_tables.ext_config
    - CREATE TABLE c_pg_extension_tables.metrics (ts timestamptz NOT NULL)
    - CREATE SCHEMA IF NOT EXISTS _timescaledb_internal
    - CREATE TABLE _timescaledb_internal._hyper_1_1_chunk () INHERITS (c_pg_extension_tables.metrics)
  tables:
    c_pg_extension_tables:
      metrics: {key: keyless}
  absent_tables:
    - [c_pg_extension_tables, ext_config]
    - [_timescaledb_internal, _hyper_1_1_chunk]

- id: pg_nested_domains
  why: A domain resolves to its base type at any depth, and its length limit lives on the domain rather than the column.
  source: https://github.com/debezium/debezium/pull/1079
  sql:
    - CREATE SCHEMA c_pg_nested_domains
    - CREATE DOMAIN c_pg_nested_domains.code AS varchar(5)
    - CREATE DOMAIN c_pg_nested_domains.code2 AS c_pg_nested_domains.code
    - CREATE DOMAIN c_pg_nested_domains.n1 AS bigint
    - CREATE DOMAIN c_pg_nested_domains.n2 AS c_pg_nested_domains.n1
    - CREATE DOMAIN c_pg_nested_domains.n3 AS c_pg_nested_domains.n2
    - CREATE DOMAIN c_pg_nested_domains.doc AS jsonb
    - CREATE TABLE c_pg_nested_domains.t (id c_pg_nested_domains.n3 PRIMARY KEY, c1 c_pg_nested_domains.code, c2 c_pg_nested_domains.code2, d c_pg_nested_domains.doc)
  tables:
    c_pg_nested_domains:
      t:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [integer]}
          c1: {type: [string, "null"], maxLength: 5}
          c2: {type: [string, "null"], maxLength: 5}
          d: {type: []}

- id: pg_domain_not_null
  why: A domain's NOT NULL is checked only on conversion, so the column can still store NULL and its unique index is no key.
  sql:
    - CREATE SCHEMA c_pg_domain_not_null
    - CREATE DOMAIN c_pg_domain_not_null.req AS int NOT NULL
    - CREATE TABLE c_pg_domain_not_null.t (a c_pg_domain_not_null.req UNIQUE)
  tables:
    c_pg_domain_not_null:
      t:
        key: keyless
        columns:
          a: {type: [integer, "null"]}

- id: pg_arrays_of_user_types
  why: Arrays of enums and domains, and domains over enums and arrays, need element and base types followed by OID.
  source: https://github.com/PeerDB-io/peerdb/issues/2738
  sql:
    - CREATE SCHEMA c_pg_arrays_of_user_types
    - CREATE TYPE c_pg_arrays_of_user_types.mood AS ENUM ('it''s', 'a,b', '😀')
    - CREATE DOMAIN c_pg_arrays_of_user_types.pos AS int CHECK (VALUE > 0)
    - CREATE DOMAIN c_pg_arrays_of_user_types.dmood AS c_pg_arrays_of_user_types.mood
    - CREATE DOMAIN c_pg_arrays_of_user_types.tags AS text[]
    - CREATE TABLE c_pg_arrays_of_user_types.t (id c_pg_arrays_of_user_types.dmood PRIMARY KEY, e c_pg_arrays_of_user_types.mood, es c_pg_arrays_of_user_types.mood[], ps c_pg_arrays_of_user_types.pos[], tg c_pg_arrays_of_user_types.tags, vs varchar(3)[], rs int4range[])
  tables:
    c_pg_arrays_of_user_types:
      t:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [string]}
          e: {type: [string, "null"]}
          es: {type: [array, "null"], items_type: [string, "null"]}
          ps: {type: [array, "null"], items_type: [integer, "null"]}
          tg: {type: [array, "null"], items_type: [string, "null"]}
          vs: {type: [array, "null"], items_type: [string, "null"]}
          rs: {type: [array, "null"], items_type: [string, "null"]}

- id: pg_shadowed_type_names
  why: User types may carry the name of a built-in type, so types are matched by OID or namespace, never by name alone.
  source: https://github.com/sqlalchemy/sqlalchemy/issues/12761
  sql:
    - CREATE SCHEMA c_pg_shadowed_type_names
    - CREATE TYPE c_pg_shadowed_type_names.int4 AS ENUM ('one','two')
    - CREATE DOMAIN c_pg_shadowed_type_names.over_enum AS c_pg_shadowed_type_names.int4
    - CREATE DOMAIN c_pg_shadowed_type_names.uuid AS bigint
    - CREATE TYPE c_pg_shadowed_type_names.date AS (y int, m int)
    - CREATE TABLE c_pg_shadowed_type_names.t (e c_pg_shadowed_type_names.int4, es c_pg_shadowed_type_names.int4[], d c_pg_shadowed_type_names.over_enum, u c_pg_shadowed_type_names.uuid, us c_pg_shadowed_type_names.uuid[], c c_pg_shadowed_type_names.date, real_int int4)
  tables:
    c_pg_shadowed_type_names:
      t:
        columns:
          e: {type: [string, "null"]}
          es: {type: [array, "null"], items_type: [string, "null"]}
          d: {type: [string, "null"]}
          u: {type: [integer, "null"]}
          us: {type: [array, "null"], items_type: [integer, "null"]}
          c: {type: []}
          real_int: {type: [integer, "null"]}

- id: pg_extension_types
  why: citext is a string wherever it is installed, and an unknown extension type falls back to any value instead of failing (needs a database without citext and hstore).
  sql:
    - CREATE SCHEMA c_pg_extension_types
    - CREATE EXTENSION citext SCHEMA c_pg_extension_types
    - CREATE EXTENSION hstore SCHEMA c_pg_extension_types
    - CREATE TABLE c_pg_extension_types.t (email c_pg_extension_types.citext PRIMARY KEY, more c_pg_extension_types.citext[], h c_pg_extension_types.hstore, n numeric(5,2), b bytea, j jsonb NOT NULL)
  tables:
    c_pg_extension_types:
      t:
        key: ["/email"]
        fallback: false
        columns:
          email: {type: [string]}
          more: {type: [array, "null"], items_type: [string, "null"]}
          h: {type: []}
          "n": {type: [string, "null"], format: number}
          b: {type: [string, "null"], contentEncoding: base64}
          j: {type: []}

- id: pg_case_only_names
  why: Tables and columns that differ only in case are different objects.
  source: https://github.com/estuary/connectors/issues/804
  sql:
    - CREATE SCHEMA c_pg_case_only_names
    - CREATE TABLE c_pg_case_only_names.users (id int PRIMARY KEY, v int, "V" text)
    - CREATE TABLE c_pg_case_only_names."Users" (code text PRIMARY KEY)
  tables:
    c_pg_case_only_names:
      users:
        key: ["/id"]
        fallback: false
        columns:
          v: {type: [integer, "null"]}
          V: {type: [string, "null"]}
        absent_columns: [code]
      Users: {key: ["/code"], fallback: false, absent_columns: [id]}

- id: pg_odd_names
  why: Quotes, dots, slashes and tildes in names must survive, be escaped in key pointers, and not cost other tables their comments.
  source: https://github.com/apache/flink-cdc/pull/3929
  sql:
    - CREATE SCHEMA c_pg_odd_names
    - CREATE TABLE c_pg_odd_names."say ""hi""" ("a/b" int, "c~d" int, PRIMARY KEY ("a/b", "c~d"))
    - CREATE TABLE c_pg_odd_names."x.y" ("0" int PRIMARY KEY)
    - CREATE TABLE c_pg_odd_names.".." (id int PRIMARY KEY)
    - CREATE TABLE c_pg_odd_names."o'k\%" (id int PRIMARY KEY)
    - CREATE TABLE c_pg_odd_names.plain (id int PRIMARY KEY)
    - COMMENT ON COLUMN c_pg_odd_names.plain.id IS 'row number'
  tables:
    c_pg_odd_names:
      "say \"hi\"": {key: ["/a~1b", "/c~0d"], fallback: false}
      "x.y": {key: ["/0"], fallback: false}
      "..": {key: ["/id"], fallback: false}
      "o'k\\%": {key: ["/id"], fallback: false}
      plain:
        columns:
          id: {type: [integer], description_contains: "row number"}

- id: pg_reserved_columns
  why: A column named _meta or flow_published_at must not yield an unsatisfiable schema or make the table vanish.
  sql:
    - CREATE SCHEMA c_pg_reserved_columns
    - CREATE TABLE c_pg_reserved_columns.m (id int PRIMARY KEY, _meta int NOT NULL)
    - CREATE TABLE c_pg_reserved_columns.p (id int PRIMARY KEY, flow_published_at timestamptz)
  tables:
    c_pg_reserved_columns:
      m:
        key: ["/id"]
        fallback: false
        columns:
          _meta_: {type: [integer]}
      p: {key: ["/id"], fallback: false, disabled: true}

- id: pg_privileges
  why: information_schema hides keys from a SELECT-only role and columns from a partly granted one, and a schema without USAGE breaks name casts; pg_catalog shows all.
  source: https://github.com/estuary/connectors/pull/971
  as_user: c_pg_privileges_u
  sql:
    - CREATE SCHEMA c_pg_privileges
    - CREATE SCHEMA c_pg_privileges_closed
    - CREATE ROLE c_pg_privileges_u LOGIN PASSWORD 'c_pg_privileges_u'
    - GRANT USAGE ON SCHEMA c_pg_privileges TO c_pg_privileges_u
    - CREATE TABLE c_pg_privileges.readable (id int PRIMARY KEY)
    - COMMENT ON COLUMN c_pg_privileges.readable.id IS 'row number'
    - GRANT SELECT ON c_pg_privileges.readable TO c_pg_privileges_u
    - CREATE TABLE c_pg_privileges.some_cols (id int PRIMARY KEY, v text, secret text)
    - GRANT SELECT (id, v) ON c_pg_privileges.some_cols TO c_pg_privileges_u
    - CREATE TABLE c_pg_privileges.no_grant (id int PRIMARY KEY)
    - CREATE TABLE c_pg_privileges_closed.no_usage (id int PRIMARY KEY)
    - GRANT SELECT ON c_pg_privileges_closed.no_usage TO c_pg_privileges_u
  tables:
    c_pg_privileges:
      readable:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [integer], description_contains: "row number"}
        disabled: false
      some_cols:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [integer]}
          v: {type: [string, "null"]}
      no_grant:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [integer]}
        disabled: true
    c_pg_privileges_closed:
      no_usage:
        key: ["/id"]
        fallback: false
        columns:
          id: {type: [integer]}
        disabled: true

- id: pg_generated_columns
  why: Stored and virtual generated columns both come back from SELECT *, so a closed schema must list both.
  source: https://github.com/estuary/connectors/pull/2396
  min_version: [18]
  sql:
    - CREATE SCHEMA c_pg_generated_columns
    - CREATE TABLE c_pg_generated_columns.t (a int NOT NULL, s int GENERATED ALWAYS AS (a + 1) STORED PRIMARY KEY, v int GENERATED ALWAYS AS (a * 2) VIRTUAL)
  tables:
    c_pg_generated_columns:
      t:
        key: ["/s"]
        fallback: false
        columns:
          s: {type: [integer]}
          v: {type: [integer, "null"]}

- id: pg_not_valid_not_null
  why: PostgreSQL 18 sets attnotnull for a NOT VALID not-null constraint although old rows may hold NULL.
  min_version: [18]
  sql:
    - CREATE SCHEMA c_pg_not_valid_not_null
    - CREATE TABLE c_pg_not_valid_not_null.t (a int UNIQUE)
    - INSERT INTO c_pg_not_valid_not_null.t VALUES (NULL),(NULL)
    - ALTER TABLE c_pg_not_valid_not_null.t ADD CONSTRAINT a_nn NOT NULL a NOT VALID
  tables:
    c_pg_not_valid_not_null:
      t:
        key: keyless
        columns:
          a: {type: [integer, "null"]}

- id: pg_expression_index
  why: An index with an expression among its parts says nothing about its plain columns alone.
  sql:
    - CREATE TABLE mixed (a int NOT NULL, b text NOT NULL)
    - CREATE UNIQUE INDEX ON mixed (a, lower(b))
    - CREATE TABLE repeated (a int NOT NULL, b int NOT NULL)
    - CREATE UNIQUE INDEX ON repeated (b, a, b)
  tables:
    public:
      mixed: {key: keyless}
      repeated: {key: ["/b", "/a"], fallback: true}

- id: pg_meta_twice
  why: The name that stands for _meta can be taken too, and _meta can be the key.
  sql:
    - CREATE TABLE t (_meta int PRIMARY KEY, _meta_ text)
  tables:
    public:
      t:
        key: ["/_meta__"]
        columns:
          _meta__: {type: [integer], description_contains: named _meta}
          _meta_: {type: [string, "null"]}

- id: pg_inherited_privileges
  why: Grants count when they come through a role, PUBLIC or ownership, and a key must be readable.
  as_user: c_pg_inherited_u
  sql:
    - DROP ROLE IF EXISTS c_pg_inherited_group, c_pg_inherited_far, c_pg_inherited_wall
    - CREATE ROLE c_pg_inherited_group
    - CREATE ROLE c_pg_inherited_far
    - CREATE ROLE c_pg_inherited_wall NOINHERIT IN ROLE c_pg_inherited_far
    - CREATE ROLE c_pg_inherited_u LOGIN PASSWORD 'c_pg_inherited_u' IN ROLE c_pg_inherited_group, c_pg_inherited_wall
    - CREATE TABLE by_group (id int PRIMARY KEY); GRANT SELECT ON by_group TO c_pg_inherited_group
    - CREATE TABLE by_public (id int PRIMARY KEY); GRANT SELECT ON by_public TO PUBLIC
    - CREATE TABLE owned (id int PRIMARY KEY); ALTER TABLE owned OWNER TO c_pg_inherited_u
    - CREATE TABLE walled_off (id int PRIMARY KEY); GRANT SELECT ON walled_off TO c_pg_inherited_far
    - CREATE TABLE write_only (id int PRIMARY KEY); GRANT INSERT, UPDATE (id) ON write_only TO PUBLIC
    - CREATE TABLE hidden_key (id int PRIMARY KEY, v int); GRANT SELECT (v) ON hidden_key TO PUBLIC
  tables:
    public:
      by_group: {disabled: false}
      by_public: {disabled: false}
      owned: {disabled: false}
      walled_off: {disabled: true}
      write_only: {disabled: true}
      hidden_key: {key: keyless, disabled: false}
