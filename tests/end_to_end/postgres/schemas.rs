//! The shape of bindings, and the type map.

use std::io::Read;
use std::process::Stdio;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::bindings::{columns, validator};
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Postgres],
        [
            a_binding_has_the_documented_shape,
            a_schema_accepts_its_documents_and_no_extra_column,
            history_mode_keeps_every_change,
            every_type_is_mapped,
            types_are_spelt_as_the_server_spells_them,
            a_failed_index_build_is_no_key,
            a_discovery_sees_one_state_of_the_catalog,
        ]
    )
}

const ORDERS: &str = "
    CREATE TABLE orders (id bigint PRIMARY KEY, note varchar(200));
    COMMENT ON TABLE orders IS 'What was bought.';
    COMMENT ON COLUMN orders.note IS 'For the courier.'";

fn a_binding_has_the_documented_shape(db: &Database) {
    db.run(ORDERS);
    let expected: Value =
        serde_json::from_str(include_str!("../../../examples/binding.json")).unwrap();
    // As text, because the order of properties is part of the format.
    assert_eq!(db.discover(&[]).0[0].to_string(), expected.to_string());
}

fn a_schema_accepts_its_documents_and_no_extra_column(db: &Database) {
    db.run(ORDERS);
    let schema = validator(&db.discover(&[]).0[0]["documentSchema"]);
    let meta = |op| {
        let source =
            json!({"schema": "public", "table": "orders", "loc": [1, 2, 3], "txid": 4, "ts_ms": 5});
        json!({"op": op, "source": source, "uuid": "DocUUIDPlaceholder-329Bb50aa48EAa9ef"})
    };
    assert!(schema.is_valid(&json!({"id": 1, "note": "Ring twice.", "_meta": meta("c")})));
    assert!(schema.is_valid(&json!({"id": 1, "note": null, "_meta": meta("u")})));
    assert!(schema.is_valid(&json!({"id": 1, "_meta": meta("d")})));

    assert!(!schema.is_valid(&json!({"id": 1, "note": null, "added": 1, "_meta": meta("c")})));
    assert!(!schema.is_valid(&json!({"id": "1", "_meta": meta("c")})));
    assert!(!schema.is_valid(&json!({"note": null, "_meta": meta("c")})));
}

fn history_mode_keeps_every_change(db: &Database) {
    db.run(ORDERS);
    let bindings = db.configured(json!({"historyMode": true}), &["discover"]).bindings();
    assert_eq!(
        bindings.0[0]["documentSchema"]["properties"]["_meta"]["properties"]["source"]["reduce"],
        json!({"strategy": "lastWriteWins", "associative": false})
    );
}

fn every_type_is_mapped(db: &Database) {
    db.run(
        "CREATE TYPE pair AS (a int, b int);
         CREATE TYPE mood AS ENUM ('fine');
         CREATE TYPE float_range AS RANGE (subtype = float8);
         CREATE DOMAIN code AS char(2);
         CREATE DOMAIN codes AS code[];
         CREATE DOMAIN code_lists AS codes[]",
    );
    let formatted = |format| json!({"type": "string", "format": format});
    let codes = json!({"type": "array", "items": {"type": ["string", "null"], "maxLength": 2}});
    let multiranges =
        if db.server.is_at_least(&[14]) { "int4multirange float_multirange" } else { "" };
    let expectations = [
        ("int2 int4 int8 oid serial", json!({"type": "integer"})),
        ("bool", json!({"type": "boolean"})),
        ("numeric numeric(5,2)", formatted("number")),
        ("float4 float8", json!({"type": ["number", "string"], "format": "number"})),
        ("varchar(2) char(2) code", json!({"type": "string", "maxLength": 2})),
        ("bytea", json!({"type": "string", "contentEncoding": "base64"})),
        ("date", formatted("date")),
        ("timestamp timestamptz(3)", formatted("date-time")),
        ("time timetz", formatted("time")),
        ("uuid", formatted("uuid")),
        (
            "text varchar bpchar name \"char\" mood xml bit(3) varbit money interval inet cidr macaddr macaddr8
             point line lseg box path polygon circle tsvector tsquery jsonpath pg_lsn daterange float_range",
            json!({"type": "string"}),
        ),
        (multiranges, json!({"type": "string"})),
        ("json", json!({"contentMediaType": "application/json"})),
        ("jsonb", json!({"contentMediaType": "application/vnd.estuary.postgresql.jsonb+json"})),
        ("pair tid int2vector", json!({})),
        ("int4[] int8[][]", json!({"type": "array", "items": {"type": ["integer", "null"]}})),
        ("pair[]", json!({"type": "array", "items": {}})),
        ("char(2)[] code[] codes codes[] code_lists code_lists[]", codes),
    ];
    let expectations = expectations
        .iter()
        .flat_map(|(types, schema)| types.split_whitespace().map(move |name| (name, schema)))
        .collect_vec();
    for (index, (name, _)) in expectations.iter().enumerate() {
        db.run(&format!("CREATE TABLE t{index} (c {name} NOT NULL)"));
    }

    let bindings = db.discover(&[]);
    for (index, (name, expected)) in expectations.into_iter().enumerate() {
        let schema = &bindings.get("public", &format!("t{index}"))["documentSchema"];
        let mut column = schema["properties"]["c"].clone();
        column.as_object_mut().unwrap().remove("x-source-type").unwrap();
        assert_eq!(column, *expected, "{name}");
        assert_eq!(schema["x-infer-schema"], true, "{name}");
    }
}

fn types_are_spelt_as_the_server_spells_them(db: &Database) {
    db.run(
        r#"CREATE SCHEMA "Odd one"; CREATE TYPE "Odd one"."select" AS ENUM (); CREATE DOMAIN list AS int[];
           CREATE TABLE t (
               a varchar(9), b numeric(5,2)[], c timestamptz(3), d interval day to second(2), e bit, f bpchar,
               g "Odd one"."select", h "Odd one"."select"[], i list, j list[], k "char")"#,
    );
    let spellings = db.run(
        "SET search_path = pg_catalog;
         SELECT format_type(atttypid, atttypmod) FROM pg_attribute
         WHERE attrelid = 'public.t'::regclass AND attnum > 0 ORDER BY attnum",
    );
    let binding = &db.discover(&[]).0[0];
    let spelling = |name: &str| {
        binding["documentSchema"]["properties"][name]["x-source-type"].as_str().unwrap()
    };
    assert_eq!(columns(binding).into_iter().map(spelling).collect_vec(), spellings);
}

fn a_failed_index_build_is_no_key(db: &Database) {
    db.run("CREATE TABLE t (a int NOT NULL); INSERT INTO t VALUES (1), (1)");
    db.try_run("CREATE UNIQUE INDEX CONCURRENTLY ON t (a)").unwrap_err();
    assert_eq!(db.run("SELECT indisvalid FROM pg_index WHERE indrelid = 't'::regclass"), ["f"]);
    assert_eq!(db.discover(&[]).0[0]["resourceConfig"]["mode"], "Without Primary Key");
}

/// A reader that stalls holds the discovery back, with its last chunks not yet asked for.
fn a_discovery_sees_one_state_of_the_catalog(db: &Database) {
    for batch in 0..3 {
        db.run(&(0..1000).map(|n| format!("CREATE TABLE filler_{batch}_{n} ();")).join(""));
    }
    db.run(
        "CREATE TYPE mood AS ENUM ('fine');
         CREATE TABLE y_dropped (id int PRIMARY KEY, m mood);
         CREATE TABLE z_altered (id int PRIMARY KEY)",
    );
    let before = db.command(&["discover"]);

    let mut child =
        sql_discover().args(["discover", db.url.as_str()]).stdout(Stdio::piped()).spawn().unwrap();
    let mut first_byte = [0];
    child.stdout.as_mut().unwrap().read_exact(&mut first_byte).unwrap();
    db.run("DROP TABLE y_dropped; DROP TYPE mood; ALTER TABLE z_altered RENAME id TO renamed");
    let during = Run::from(child.wait_with_output().unwrap());

    assert!(during.text() == &before.text()[1..], "the discovery saw a later change");
    assert_eq!(db.discover(&["--table-pattern", "[yz].*"]).0[0]["key"], json!(["/renamed"]));
}
