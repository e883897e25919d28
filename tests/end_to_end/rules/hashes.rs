//! Hashed columns.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{KEY, create_orders, hash, read, with_rules};
use crate::hosts::{Connector, column_of};
use crate::support::bindings::validator;
use crate::support::database::Database;
use crate::support::reading::Reading;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::{assert_contains, overlay};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [every_outlet_hashes_what_plain_spells, a_hashed_key_and_cursor_resume_in_secret]
        ),
        on_any_postgres![a_hash_needs_a_long_key, airbyte_does_not_sort_by_a_hash],
    ])
}

fn every_outlet_hashes_what_plain_spells(db: &Database) {
    let (own_types, own_values) = match db.server.engine {
        Engine::Postgres => {
            ("a int[], b interval, c money, d jsonb", r#"'{{1},{2}}', '1 hour', 5, '{"k": "v"}'"#)
        }
        _ => ("a enum('x', 'y'), b time, c blob, d year", "'y', '10:00', 'bytes', 2020"),
    };
    db.run(&format!(
        r#"CREATE TABLE t (id int PRIMARY KEY, said varchar(9), price decimal(5,2), at timestamp NULL, absent int, {own_types});
           INSERT INTO t VALUES (7, 'é "x"', 1.5, '2020-01-02 03:04:05', NULL, {own_values})"#
    ));
    let plain = read(db, &[]).json_lines().remove(0);
    let hashed = |(name, value): (&String, &Value)| match value {
        Value::Null => (name.clone(), Value::Null),
        Value::String(text) => (name.clone(), hash(text).into()),
        other => (name.clone(), hash(&other.to_string()).into()),
    };
    let expected: Value = plain.as_object().unwrap().iter().map(hashed).collect();
    let settings = with_rules(
        &json!([{"tables": "t", "hash": expected.as_object().unwrap().keys().collect_vec()}]),
    );
    let command = |args: &[&str]| db.configured(settings.clone(), args);
    let check = |row: &Value, schema: &Value| {
        let mut columns = row.clone();
        columns.as_object_mut().unwrap().shift_remove("_meta");
        assert_eq!(columns, expected);
        assert!(validator(schema).is_valid(row), "{schema}");
        assert!(!validator(schema).is_valid(&overlay(row.clone(), json!({"id": "7"}))), "{schema}");
    };

    let schema = command(&["describe", "--format=jsonschema"]).text().parse().unwrap();
    check(&command(&["read", "--plain"]).json_lines()[0], &schema);
    let binding = command(&["discover"]).bindings().0.remove(0);
    assert_eq!(binding["key"], json!(["/id"]));
    check(&command(&["read"]).json_lines()[0], &binding["documentSchema"]);
    command(&["verify"]).succeeded();

    let host = Connector { engine: db.server.engine, config: db.config(settings.clone()) };
    let streams = host.airbyte_streams();
    assert_eq!(streams[0]["source_defined_primary_key"], json!([["id"]]));
    let run = host.airbyte_read(&streams, &json!({}), &Value::Null);
    check(&column_of(&run, "RECORD", "/record/data")[0], &streams[0]["json_schema"]);
    let run = host.singer(&host.singer_catalog(), &Value::Null);
    check(&column_of(&run, "RECORD", "/record")[0], &column_of(&run, "SCHEMA", "/schema")[0]);
}

fn a_hashed_key_and_cursor_resume_in_secret(db: &Database) {
    db.run("CREATE TABLE t (email varchar(30) PRIMARY KEY, code varchar(30) NOT NULL UNIQUE)");
    let insert =
        |n: u32| db.run(&format!("INSERT INTO t VALUES ('secret{n}', 'hidden{}')", 90 + n));
    (1..=5).for_each(|n| drop(insert(n)));
    let config = |key: &str| {
        let rules = with_rules(&json!([{"tables": "t", "hash": ["email", "code"]}]));
        db.config(overlay(rules, json!({"hashKey": key, "engine": db.server.engine.name()})))
    };
    let reading = Reading::with(db.server.engine, config(KEY), "--cursor code --limit 4");
    let emails = || {
        let rows = reading.run().json_lines();
        assert!(!["secret", "hidden"].iter().any(|it| reading.file("state").contains(it)));
        rows.iter().map(|row| row["email"].as_str().unwrap().to_owned()).collect_vec()
    };
    let hashes =
        |numbers: &[u32]| numbers.iter().map(|n| hash(&format!("secret{n}"))).collect_vec();
    assert_eq!([emails(), emails(), emails()], [hashes(&[1, 2, 3, 4]), hashes(&[5]), vec![]]);
    insert(6);
    assert_eq!(emails(), hashes(&[6]));

    reading.write("config.json", &config("another key, as long").to_string());
    let again = emails();
    assert!(again.len() == 4 && !again.contains(&hash("secret1")));
}

fn a_hash_needs_a_long_key(db: &Database) {
    create_orders(db);
    let run = |key: Option<&str>| {
        let mut command = sql_discover();
        command.args([
            "read",
            "-v",
            "--plain",
            "--limit=1",
            "--hash-column=orders.id",
            db.url.as_str(),
        ]);
        Run::of(command.envs(key.map(|key| ("SQL_DISCOVER_HASH_KEY", key))), b"")
    };
    for key in [None, Some(""), Some(&KEY[1..])] {
        let run = run(key);
        assert_contains(run.error(), &["at least 16 bytes", "SQL_DISCOVER_HASH_KEY"]);
        assert!(!run.stderr.contains("bytes ok"));
    }
    assert_eq!(run(Some(KEY)).json_lines()[0]["id"], hash("1"));
}

fn airbyte_does_not_sort_by_a_hash(db: &Database) {
    create_orders(db);
    let rules = with_rules(&json!([{"tables": "orders", "hash": ["total"]}]));
    let config = db.config(overlay(rules, json!({"advanced": {"cursors": ["total"]}})));
    let stream = Connector { engine: db.server.engine, config }.airbyte_streams().remove(0);
    assert_eq!(
        (&stream["source_defined_cursor"], &stream["default_cursor_field"]),
        (&json!(true), &json!([]))
    );
}
