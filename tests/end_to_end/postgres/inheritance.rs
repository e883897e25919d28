//! Rows that lie in another table than the one they belong to.

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Postgres],
        [
            a_hypertable_is_read_with_its_chunks,
            chunks_in_a_schema_of_the_users_are_read_once,
            heirs_that_no_binding_reads_get_a_warning,
        ]
    )
}

/// What TimescaleDB makes of a hypertable: an empty parent, and chunks that inherit from it.
fn imitate_hypertable(db: &Database, schema_of_chunks: &str) {
    db.run(&format!(
        "CREATE SCHEMA _timescaledb_catalog; CREATE SCHEMA {schema_of_chunks};
         CREATE TABLE _timescaledb_catalog.hypertable (schema_name name, table_name name);
         INSERT INTO _timescaledb_catalog.hypertable VALUES ('public', 'metrics');
         CREATE TABLE metrics (n int PRIMARY KEY)"
    ));
    for chunk in 0..2 {
        let name = format!("{schema_of_chunks}._hyper_1_{chunk}_chunk");
        db.run(&format!(
            "CREATE TABLE {name} (PRIMARY KEY (n)) INHERITS (metrics);
             INSERT INTO {name} SELECT generate_series({chunk}, 1499, 2)"
        ));
    }
}

fn assert_each_row_comes_from_the_hypertable(read: &Run) {
    let rows = read.json_lines();
    assert!(rows.iter().all(|row| row["_meta"]["source"]["table"] == "metrics"));
    itertools::assert_equal(rows.iter().map(|row| row["n"].as_u64().unwrap()), 0..1500);
}

fn a_hypertable_is_read_with_its_chunks(db: &Database) {
    imitate_hypertable(db, "_timescaledb_internal");
    let login = db.create_login();
    db.run(&format!("GRANT SELECT ON metrics TO {login}"));
    for url in [db.url.clone(), db.url_as(&login)] {
        let read = Run::of(sql_discover().args(["read", url.as_str()]), b"");
        assert_each_row_comes_from_the_hypertable(&read);
    }
}

fn chunks_in_a_schema_of_the_users_are_read_once(db: &Database) {
    imitate_hypertable(db, "archive");
    assert_each_row_comes_from_the_hypertable(&db.command(&["read"]));
}

fn heirs_that_no_binding_reads_get_a_warning(db: &Database) {
    db.run(
        "CREATE TABLE parent (n int); CREATE TABLE child () INHERITS (parent);
         INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2)",
    );
    let read = db.command(&["read"]);
    assert_eq!((read.json_lines().len(), read.stderr.contains("inherit")), (2, false));

    db.run("CREATE UNLOGGED TABLE scratch () INHERITS (parent)");
    let warning = "public.parent has foreign or unlogged tables that inherit from it";
    assert_contains(&db.command(&["read"]).succeeded().stderr, &[warning]);
}
