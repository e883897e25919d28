//! `sql-discover read`

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::database::Database;
use crate::support::process::{Process, send_signal, wait_until};
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::{assert_contains, overlay};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [documents_say_where_they_came_from, the_limit_is_for_each_table]),
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                excluded_and_unreadable_columns_are_never_selected,
                a_read_that_skips_every_table_keeps_the_old_file,
                odd_names_stay_names,
                a_slow_reader_is_not_a_timeout,
                a_locked_table_is_a_timeout,
                a_signal_stops_the_read_on_the_server,
            ]
        ),
        on_servers!(
            [Engine::Postgres],
            [a_parent_has_its_own_rows_and_a_root_its_partitions, hidden_rows_are_warned_of]
        ),
        on_any_postgres![
            tables_past_the_first_thousand_are_read,
            a_misleading_file_name_is_refused
        ],
        on_servers!([Engine::SqlServer], [a_rowversion_is_bytes]),
        on_servers!([Engine::Mysql], [a_datetime_is_read_in_the_zone_given]),
    ])
}

pub fn without_meta(mut documents: Vec<Value>) -> Vec<Value> {
    for document in &mut documents {
        document.as_object_mut().unwrap().remove("_meta");
    }
    documents
}

fn columns(run: &Run) -> Vec<Value> {
    without_meta(run.json_lines())
}

fn documents_say_where_they_came_from(db: &Database) {
    db.run("CREATE TABLE t (id float PRIMARY KEY, _meta int); INSERT INTO t VALUES (2.5, 7), (1.5, NULL)");
    let position = match db.server.engine {
        Engine::Postgres => json!({"loc": [-1, 1, 0]}),
        Engine::Mysql => json!({"cursor": "backfill:1"}),
        Engine::SqlServer => json!({"lsn": "", "seqval": "AAAAAAAAAAAAAQ=="}),
    };
    let source = overlay(
        json!({"schema": db.schema(), "table": "t", "snapshot": true, "tag": "east"}),
        position,
    );
    assert_eq!(
        db.configured(json!({"advanced": {"source_tag": "east"}}), &["read"]).json_lines()[1],
        json!({"id": "2.5", "_meta_": 7, "_meta": {"op": "c", "source": source}})
    );
}

fn the_limit_is_for_each_table(db: &Database) {
    db.create_numbers(1200);
    db.run("CREATE TABLE loose (n int); INSERT INTO loose SELECT n FROM numbers");
    for (limit, rows) in [("0", 0), ("1100", 2200), ("18446744073709551615", 2400)] {
        assert_eq!(db.command(&["read", "--limit", limit]).json_lines().len(), rows);
    }
}

fn excluded_and_unreadable_columns_are_never_selected(db: &Database) {
    let login = db.create_login();
    db.run("CREATE TABLE t (id int PRIMARY KEY, kept int, excluded int, denied int); CREATE TABLE locked (id int)");
    db.run(&format!(
        "INSERT INTO t VALUES (1, 2, 3, 4); INSERT INTO locked VALUES (1);
         GRANT SELECT (id, kept), INSERT ON t TO {login}; GRANT INSERT ON locked TO {login}"
    ));
    let settings = json!({"user": login, "password": login});
    let run = db.configured(settings.clone(), &["read", "--exclude-column-pattern", "excluded"]);
    assert_eq!(columns(&run), [json!({"id": 1, "kept": 2})]);
    assert_contains(&run.stderr, &["locked is skipped", "\"denied\""]);
    assert_eq!(
        columns(&db.configured(settings, &["read", "--exclude-column-pattern", ".*"])),
        [json!({})]
    );
}

fn a_read_that_skips_every_table_keeps_the_old_file(db: &Database) {
    let login = db.create_login();
    db.run(&format!("CREATE TABLE locked (id int); GRANT INSERT ON locked TO {login}"));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "old").unwrap();
    let read = |flags: &[&str]| {
        let args = [&["read", "-o", file.path().to_str().unwrap()], flags].concat();
        db.configured(json!({"user": login, "password": login}), &args)
    };
    assert_contains(read(&[]).error(), &["locked is skipped", "is kept", "--allow-empty"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");
    read(&["--allow-empty"]).succeeded();
    assert_eq!(fs::read_to_string(&file).unwrap(), "");
}

fn odd_names_stay_names(db: &Database) {
    let (name, quoted) = match db.server.engine {
        Engine::Postgres => ("a\"; --{milliseconds}", "\"a\"\"; --{milliseconds}\""),
        _ => ("a`; -- ?", "`a``; -- ?`"),
    };
    db.create_numbers(1001);
    db.run(&format!("CREATE TABLE {quoted} ({quoted} int PRIMARY KEY); INSERT INTO {quoted} SELECT n FROM numbers"));
    assert_eq!(
        columns(&db.command(&["read", "--table-pattern", "a.*"]))[1000],
        json!({name: 1001})
    );
}

fn a_slow_reader_is_not_a_timeout(db: &Database) {
    db.create_numbers(3000);
    db.run("CREATE TABLE loose AS SELECT REPEAT('x', 10000) AS v FROM numbers; DROP TABLE numbers");
    let mut command = sql_discover();
    command.args(["read", &format!("{}?statement_timeout=3s", db.url)]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_secs(6));
    assert_eq!(Run::from(child.wait_with_output().unwrap()).text().lines().count(), 3000);
}

fn a_locked_table_is_a_timeout(db: &Database) {
    db.create_numbers(1);
    db.run(if db.server.engine == Engine::Postgres {
        "BEGIN; LOCK numbers"
    } else {
        "LOCK TABLES numbers WRITE"
    });
    let run = db.configured(json!({"advanced": {"statement_timeout": "2s"}}), &["read"]);
    assert_contains(run.error(), &["statement_timeout"]);
}

fn a_signal_stops_the_read_on_the_server(db: &Database) {
    let (sleep, running) = match db.server.engine {
        Engine::Postgres => (
            "pg_sleep(600)::text",
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'",
        ),
        _ => (
            "SLEEP(600)",
            "SELECT id FROM information_schema.processlist WHERE db = database() AND state = 'User sleep'",
        ),
    };
    db.run(&format!("CREATE VIEW slow AS SELECT {sleep} AS v"));
    let mut command = sql_discover();
    command
        .args(["read", "--include-views", db.url.as_str()])
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut read = Process(command.spawn().unwrap());
    wait_until("the query runs", || !db.run(running).is_empty());
    send_signal(&read.0, "INT");
    assert_eq!(read.0.wait().unwrap().code(), Some(130));
    wait_until("the query has stopped", || db.run(running).is_empty());
}

fn tables_past_the_first_thousand_are_read(db: &Database) {
    db.run(&(0..1002).map(|n| format!("CREATE TABLE t{n:04} AS SELECT {n} AS n;")).join(""));
    db.let_tables_age();
    assert!(
        db.command(&["read"]).json_lines().iter().map(|row| row["n"].as_u64().unwrap()).eq(0..1002)
    );
}

fn a_misleading_file_name_is_refused(db: &Database) {
    db.create_numbers(1);
    let folder = tempfile::tempdir().unwrap();
    let read = |name| db.command(&["read", "-o", folder.path().join(name).to_str().unwrap()]);
    assert_contains(read("rows.CSV").error(), &["JSON Lines"]);
    assert_eq!(read("rows.jsonl").succeeded().stderr, "");
    for flag in ["-o", "--output-dir", "--state"] {
        assert_contains(&db.command(&["read", flag, "s3://bucket/rows"]).failure(), &["is a URL"]);
    }
}

fn a_rowversion_is_bytes(db: &Database) {
    db.run("CREATE TABLE t (id int PRIMARY KEY, v rowversion); INSERT INTO t (id) VALUES (1)");
    assert_eq!(db.command(&["read"]).json_lines()[0]["v"].as_str().unwrap().len(), 12);
    assert_eq!(db.command(&["verify"]).text(), "");
}

fn a_parent_has_its_own_rows_and_a_root_its_partitions(db: &Database) {
    db.run(
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent);
         CREATE TABLE root (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE leaf PARTITION OF root DEFAULT;
         CREATE VIEW both_kinds AS SELECT * FROM parent ORDER BY id;
         INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2); INSERT INTO root VALUES (3)",
    );
    let rows = db.command(&["read", "--include-views"]).json_lines();
    let rows = rows
        .iter()
        .map(|row| format!("{} {}", row["_meta"]["source"]["table"].as_str().unwrap(), row["id"]));
    assert_eq!(
        rows.collect_vec(),
        ["both_kinds 1", "both_kinds 2", "child 2", "parent 1", "root 3"]
    );
}

fn hidden_rows_are_warned_of(db: &Database) {
    let login = db.create_login();
    db.create_numbers(2);
    db.run(&format!(
        "GRANT SELECT ON numbers TO {login}; ALTER TABLE numbers ENABLE ROW LEVEL SECURITY;
         CREATE POLICY odd ON numbers USING (n = 1)"
    ));
    let run = db.configured(json!({"user": login, "password": login}), &["read"]);
    assert_eq!(columns(&run), [json!({"n": 1})]);
    assert_contains(&run.stderr, &["row-level security"]);
}

fn a_datetime_is_read_in_the_zone_given(db: &Database) {
    db.run("CREATE TABLE t (at datetime); INSERT INTO t VALUES ('2024-10-27 02:30:00')");
    let read = |zone: &str| {
        Run::of(sql_discover().args(["read", &format!("{}?timezone={zone}", db.url)]), b"")
    };
    assert_eq!(read("Europe/Paris").json_lines()[0]["at"], "2024-10-27T00:30:00Z");
    assert_eq!(read("-08:00").json_lines()[0]["at"], "2024-10-27T10:30:00Z");
    assert_contains(read("Mars/Olympus").error(), &["timezone", "Europe/Paris"]);
}
