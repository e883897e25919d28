//! Types, kinds of table and databases.

use itertools::Itertools;
use serde_json::json;

use crate::support::assert_contains;
use crate::support::bindings::validator;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Mysql],
        [
            every_type_is_mapped,
            comments_and_positions_are_declared,
            views_are_told_from_tables_even_when_broken,
            a_database_in_the_url_is_the_default_schema,
            the_servers_and_flows_own_tables_are_left_out,
            a_few_tables_of_a_large_schema_are_looked_up_singly,
            one_connection_is_enough,
            a_view_of_a_function_does_not_stop_the_others,
        ]
    )
}

fn every_type_is_mapped(db: &Database) {
    let formatted = |format| json!({"type": "string", "format": format});
    let expectations = [
        ("tinyint(1) smallint mediumint int bigint bit(9) year", json!({"type": "integer"})),
        ("decimal(9,2) numeric", formatted("number")),
        ("float double", json!({"type": "number"})),
        ("char(4) varchar(4)", json!({"type": "string", "maxLength": 4})),
        ("binary(4) varbinary(4)", json!({"type": "string", "contentEncoding": "base64", "maxLength": 8})),
        ("tinyblob blob mediumblob longblob", json!({"type": "string", "contentEncoding": "base64"})),
        ("date", formatted("date")),
        ("datetime(6) timestamp", formatted("date-time")),
        ("enum('a','b')", json!({"type": "string", "enum": ["a", "b", ""]})),
        (
            "tinytext text mediumtext longtext set('a') time(3) enum('?') geometry point linestring polygon
             multipoint multilinestring multipolygon geometrycollection",
            json!({"type": "string"}),
        ),
        ("json", json!({})),
    ];
    let types = expectations
        .iter()
        .flat_map(|(types, schema)| types.split_whitespace().map(move |name| (name, schema)));
    let columns =
        types.clone().enumerate().map(|(index, (name, _))| format!("c{index} {name} NOT NULL"));
    db.run(&format!("CREATE TABLE t ({})", columns.format(",")));
    let spellings = db.run(
        "SELECT column_type FROM information_schema.columns WHERE table_schema = database() ORDER BY ordinal_position",
    );

    let mut binding = db.discover(&[]).0.remove(0);
    for (index, (name, expected)) in types.enumerate() {
        let column = &mut binding["documentSchema"]["properties"][format!("c{index}")];
        assert_eq!(
            column.as_object_mut().unwrap().remove("x-source-type").unwrap(),
            spellings[index]
        );
        assert_eq!(column, expected, "{name}");
    }
}

fn comments_and_positions_are_declared(db: &Database) {
    db.run("CREATE TABLE t (id int PRIMARY KEY COMMENT 'Its number.') COMMENT 'Things.'");
    let schema = &db.discover(&[]).0[0]["documentSchema"];
    assert_eq!(
        [&schema["description"], &schema["properties"]["id"]["description"]],
        ["Things.", "Its number."]
    );

    let document = |source| json!({"id": 1, "_meta": {"op": "c", "source": source}});
    let source = json!({"schema": "s", "table": "t", "cursor": "binlog.000001:4:0", "txid": "a:1"});
    assert!(validator(schema).is_valid(&document(source)));
    assert!(!validator(schema).is_valid(&document(json!({"schema": "s", "table": "t"}))));
}

fn views_are_told_from_tables_even_when_broken(db: &Database) {
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY); CREATE VIEW v AS SELECT id FROM t;
         CREATE TABLE gone (id int); CREATE VIEW broken AS SELECT id FROM gone; DROP TABLE gone",
    );
    assert_eq!(db.command(&["tables"]).text(), format!("{}.t\n", db.name));
    assert_contains(
        &db.command(&["tables", "--table-pattern", "v"]).stderr,
        &["add --include-views"],
    );

    let run = db.command(&["discover", "--include-views"]);
    let bindings = run.bindings();
    let view = &bindings.get(&db.name, "v")["documentSchema"];
    assert_eq!(view.get("description"), None);
    assert_eq!(view["properties"]["id"]["type"], json!(["integer", "null"]));
    assert_eq!(bindings.get(&db.name, "broken")["disable"], true);
    assert_contains(&run.stderr, &[".broken is disabled"]);
}

fn a_database_in_the_url_is_the_default_schema(db: &Database) {
    let other = format!("{}_other", db.name);
    db.run(&format!("DROP DATABASE IF EXISTS {other}; CREATE DATABASE {other}"));
    db.run(&format!("CREATE TABLE here (id int); CREATE TABLE {other}.there (id int)"));
    let (here, there) = (format!("{}.here", db.name), format!("{other}.there"));

    assert_eq!(db.discover(&[]).tables(), [&*here]);
    assert_eq!(db.discover(&["--include-schema", &other]).tables(), [&*there]);

    // Estuary's `dbname` is only where to log in.
    let settings = json!({"database": null, "advanced": {"dbname": "mysql"}});
    let run = db.configured(settings, &["discover", "--table-glob", &format!("{}*.*", db.name)]);
    assert_eq!(run.bindings().tables(), [here, there]);

    let misspelt = db.command(&[
        "tables",
        "--include-schema",
        &other.to_uppercase(),
        "--include-schema",
        "😀",
    ]);
    assert_contains(&misspelt.succeeded().stderr, &[&format!("{other:?} differs only in case")]);
}

fn the_servers_and_flows_own_tables_are_left_out(db: &Database) {
    db.run(
        "CREATE DATABASE IF NOT EXISTS flow; CREATE TABLE IF NOT EXISTS flow.watermarks (id int)",
    );
    let mut command = sql_discover();
    command.args(["tables", "--explain", "--format", "jsonl", db.server.url.as_str()]);
    let rows = Run::of(&mut command, b"").json_lines();
    let reason = |schema, table| {
        &rows.iter().find(|row| row["schema"] == schema && row["table"] == table).unwrap()["reason"]
    };
    assert_eq!(
        [reason("flow", "watermarks"), reason("mysql", "db")],
        ["flow_bookkeeping", "system_schema"]
    );

    let asked_for = db.discover(&["--include-schema", "mysql", "--table-pattern", "db"]);
    assert_eq!(asked_for.get("mysql", "db")["key"][0], "/Host");
}

fn a_few_tables_of_a_large_schema_are_looked_up_singly(db: &Database) {
    db.run(&(0..700).map(|n| format!("CREATE VIEW filler{n} AS SELECT 1 AS one;")).join(""));
    db.run("CREATE TABLE item (a int PRIMARY KEY, j json); CREATE TABLE Item (b int PRIMARY KEY)");
    let bindings = db.discover(&["--table-pattern", "(?i)item"]);
    assert_eq!([&bindings.0[0]["key"][0], &bindings.0[1]["key"][0]], ["/b", "/a"]);
    assert_eq!(bindings.0[1]["documentSchema"]["x-infer-schema"], true);
}

fn one_connection_is_enough(db: &Database) {
    db.run(&(0..1000).map(|n| format!("CREATE VIEW v{n} AS SELECT 1 AS one;")).join(""));
    let login = db.create_login();
    db.run(&format!(
        "GRANT SELECT ON * TO {login}; ALTER USER {login} WITH MAX_USER_CONNECTIONS 1"
    ));
    let run =
        db.configured(json!({"user": login, "password": login}), &["discover", "--include-views"]);
    assert_eq!(run.bindings(), db.discover(&["--include-views"]));
    assert_eq!((run.bindings().0.len(), &*run.stderr), (1000, ""));
}

fn a_view_of_a_function_does_not_stop_the_others(db: &Database) {
    let login = db.create_login();
    db.run(&format!(
        "CREATE TABLE t (id int PRIMARY KEY); CREATE FUNCTION f(n int) RETURNS int DETERMINISTIC RETURN n + 1;
         CREATE VIEW v AS SELECT f(id) AS x FROM t; INSERT INTO t VALUES (1); GRANT SELECT ON * TO {login}"
    ));
    let account = json!({"user": login, "password": login});
    let run = db.configured(account, &["read", "--include-views", "--snapshot=page"]);
    if db.server.product == "mysql" && db.server.is_at_least(&[8]) {
        assert_eq!(run.json_lines().len(), 2);
    } else {
        assert_eq!(run.json_lines().len(), 1);
        assert_contains(&run.stderr, &[".v is skipped", "grant EXECUTE"]);
    }
}
