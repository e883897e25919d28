//! Tables and sessions that are rare, but real.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use super::read::without_meta;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::run::{Paused, sql_discover};
use crate::support::server::Engine;
use crate::support::{assert_contains, on_servers};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres],
            [
                an_unfilled_materialized_view_is_skipped,
                a_foreign_partition_can_hold_null,
                a_range_in_a_key_can_be_infinite,
                postgres_waits_for_a_slow_reader,
            ]
        ),
        on_own_servers!([Engine::Mysql], [mysql_waits_for_a_slow_reader]),
        on_servers(
            &name_of!(a_geometry_that_was_never_set_fits_its_schema),
            &[Engine::Mysql],
            |server| server.product == "mariadb",
            a_geometry_that_was_never_set_fits_its_schema,
        ),
    ])
}

fn an_unfilled_materialized_view_is_skipped(db: &Database) {
    db.run(
        "CREATE MATERIALIZED VIEW a AS SELECT 1 AS n WITH NO DATA;
         CREATE MATERIALIZED VIEW b AS SELECT 2 AS n",
    );
    let run = db.command(&["read", "--include-views"]);
    assert_eq!(without_meta(run.json_lines()), [json!({"n": 2})]);
    assert_contains(&run.stderr, &["public.a is skipped", "REFRESH MATERIALIZED VIEW"]);
    assert_eq!(db.discover(&["--include-views"]).get("public", "a")["disable"], true);
}

fn a_foreign_partition_can_hold_null(db: &Database) {
    db.run(
        "CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
         CREATE TABLE root (id int NOT NULL, v int NOT NULL) PARTITION BY LIST (id);
         CREATE TABLE middle PARTITION OF root DEFAULT PARTITION BY LIST (id);
         CREATE FOREIGN TABLE leaf PARTITION OF middle FOR VALUES IN (1)
             SERVER files OPTIONS (program 'echo 1,', format 'csv')",
    );
    assert_eq!(without_meta(db.command(&["read"]).json_lines()), [json!({"id": 1, "v": null})]);
    assert_eq!(db.command(&["verify"]).text(), "");
}

fn a_range_in_a_key_can_be_infinite(db: &Database) {
    db.run(
        "CREATE TABLE t (during daterange PRIMARY KEY);
         INSERT INTO t VALUES ('[2024-01-01,infinity)'), ('[2024-01-01,)')",
    );
    assert_eq!(
        without_meta(db.command(&["read"]).json_lines()),
        ["[2024-01-01T00:00:00Z,infinity)", "[2024-01-01T00:00:00Z,)"]
            .map(|during| json!({"during": during}))
    );
}

fn a_geometry_that_was_never_set_fits_its_schema(db: &Database) {
    db.create_numbers(1);
    db.run("ALTER TABLE numbers ADD spot point NOT NULL");
    assert_eq!(db.command(&["read"]).json_lines()[0]["spot"], "");
}

fn postgres_waits_for_a_slow_reader(db: &Database) {
    create_more_than_a_pipe_holds(db);
    for limit in
        ["idle_in_transaction_session_timeout", "idle_session_timeout", "transaction_timeout"]
    {
        if !db.run(&format!("SELECT 1 FROM pg_settings WHERE name = '{limit}'")).is_empty() {
            db.run(&format!("ALTER DATABASE {} SET {limit} = '2s'", db.name));
        }
    }
    assert_a_pause_is_harmless(db);
}

fn mysql_waits_for_a_slow_reader(programs: &Programs) {
    let own = OwnServer::start(programs, &[]);
    let db = Database::create(&own.server, "idle");
    create_more_than_a_pipe_holds(&db);
    db.run("SET GLOBAL wait_timeout = 2");
    assert_a_pause_is_harmless(&db);
}

fn create_more_than_a_pipe_holds(db: &Database) {
    db.create_numbers(1500);
    db.run("ALTER TABLE numbers ADD pad char(99) DEFAULT 'a value that makes a page of 1,000 rows too large for the pipe and our buffer'");
}

fn assert_a_pause_is_harmless(db: &Database) {
    let read = Paused::start(sql_discover().args(["read", db.url.as_str()]));
    sleep(Duration::from_secs(4));
    assert_eq!(read.finish().json_lines().len(), 1500);
}
