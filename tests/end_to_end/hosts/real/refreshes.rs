//! Meltano's own handling of states, and a target that takes the first state for granted.

use serde_json::{Value, json};

use super::Project;
use crate::support::database::Database;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_any_postgres![a_full_refresh_leaves_no_stale_row, target_duckdb_loses_nothing_to_a_failure]
}

fn a_full_refresh_leaves_no_stale_row(db: &Database) {
    db.run(
        "CREATE TABLE followed (id int PRIMARY KEY); INSERT INTO followed SELECT generate_series(1, 200);
         CREATE TABLE whole (LIKE followed INCLUDING ALL); INSERT INTO whole TABLE followed",
    );
    let project = Project::new(db, "tap-sql-discover");
    let config = db.config(json!({"advanced": {"backfill_chunk_size": 20}}));
    let metadata =
        json!({"*-followed": {"replication-method": "INCREMENTAL", "replication-key": "id"}});
    let (target, _) = project.set_up_meltano(&config, &metadata);
    for (changes, flags) in [
        ("SELECT 1", &[][..]),
        ("DELETE FROM followed WHERE id = 1; DELETE FROM whole WHERE id = 1", &["--full-refresh"]),
        // The run before has merged its states, of which most were in the middle of a table.
        ("INSERT INTO followed VALUES (300); INSERT INTO whole VALUES (0)", &[]),
    ] {
        db.run(changes);
        project.run("meltano", &[&["run"], flags, &["tap", "target"]].concat(), b"").succeeded();
        for table in ["followed", "whole"] {
            let ids = format!("SELECT id::text FROM {table} ORDER BY {table}.id");
            assert_eq!(target.run(&ids), db.run(&ids), "{table} after {changes}");
        }
    }
}

/// The target stores `b` batch by batch, and fails after some of them while `a` still waits in memory.
fn target_duckdb_loses_nothing_to_a_failure(db: &Database) {
    db.run(
        "CREATE EXTENSION hstore;
         CREATE TABLE a (id int PRIMARY KEY, tags hstore); INSERT INTO a SELECT generate_series(1, 5), 'k=>v';
         CREATE TABLE b (id int PRIMARY KEY, n int); INSERT INTO b SELECT generate_series(1, 40)",
    );
    let project = Project::new(db, "tap-sql-discover");
    project.write("config.json", &db.config(json!({"advanced": {"cursors": ["id"]}})));
    let settings =
        json!({"path": "rows.duckdb", "default_target_schema": "main", "batch_size_rows": 10});
    project.write("target.json", &settings);
    let mut state = json!({});
    let mut load = |row_35: &str| {
        project.write("state.json", &state);
        let files = ["--config", "config.json", "--state", "state.json"];
        let tap = project.run("tap-sql-discover-postgres", &files, b"");
        let messages = tap.text().replace(r#""id":35"#, row_35);
        let target =
            project.run("target-duckdb", &["--config", "target.json"], messages.as_bytes());
        let confirmed = str::from_utf8(&target.stdout).unwrap().lines().next_back();
        state = confirmed.map_or(state.take(), |line| line.parse::<Value>().unwrap());
        target
    };
    assert_ne!(load("not JSON").code, Some(0));
    load(r#""id":35"#).succeeded();
    db.run("INSERT INTO a VALUES (6)");
    load(r#""id":35"#).succeeded();

    let counts =
        "SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM b), (SELECT min(tags) FROM a)";
    let dump = format!(
        "import duckdb; print(*duckdb.connect('rows.duckdb').execute({counts:?}).fetchone())"
    );
    assert_eq!(project.run("duckdb-python", &["-c", &dump], b"").text(), "6 40 \"k\"=>\"v\"\n");
}
