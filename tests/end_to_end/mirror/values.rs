//! The files in `tests/values`, as DuckDB, pyarrow and Polars read them from a mirror.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Mirror, consume, create_hundred};
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::samples::{self, Spelling};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!([Engine::Postgres, Engine::Mysql], [every_value_is_exact_in_three_readers]),
        on_any_postgres![one_value_makes_its_column_text_in_all_files],
    ])
}

/// A type in the database, a value, and the type that DuckDB is to see. The first word names the engines.
const TYPES: &str = "\
    both | smallint | -32768 | SMALLINT
    both | bigint | 9223372036854775807 | BIGINT
    both | decimal(9,2) | -9999999.99 | DECIMAL(9,2)
    both | decimal(18,18) | 0.999999999999999999 | DECIMAL(18,18)
    both | decimal(38,10) | -9999999999999999999999999999.9999999999 | DECIMAL(38,10)
    both | decimal(39,0) | 1 | VARCHAR
    both | date | '1969-12-31' | DATE
    both | time(6) | '23:59:59.999999' | TIME
    both | time | '24:00:00' | VARCHAR
    postgres | boolean | true | BOOLEAN
    postgres | real | 0.1 | FLOAT
    postgres | bytea | '\\x00' | BLOB
    postgres | timestamp | '0001-01-01 00:00:00.000001' | TIMESTAMP
    postgres | timestamptz | '1969-12-31 23:59:59.5+00' | TIMESTAMP WITH TIME ZONE
    postgres | numeric(20,1)[] | '{1.5,NULL}' | DECIMAL(20,1)[]
    mysql | tinyint unsigned | 255 | SMALLINT
    mysql | bigint unsigned | 1 | DECIMAL(20,0)
    mysql | time | '-01:00:00' | VARCHAR
    mysql | time | '100:00:00' | VARCHAR
    mysql | datetime | '1000-01-01' | TIMESTAMP
    mysql | timestamp | '2024-01-01' | TIMESTAMP WITH TIME ZONE";

/// A type, a value of it in SQL, and perhaps the type that DuckDB is to see.
type Sample = (&'static str, &'static str, Option<&'static str>);

pub(super) fn typed_values(db: &Database) -> impl Iterator<Item = Sample> {
    let typed = TYPES.lines().filter_map(|line| line.trim().split(" | ").collect_array::<4>());
    let typed = typed.filter(|[engine, ..]| ["both", db.server.engine.name()].contains(engine));
    typed.map(|[_, ty, sql, seen]| (ty, sql, Some(seen)))
}

/// Each value has a table of its own, since one that does not fit would turn the others into text.
pub(super) fn create_tables(db: &Database, values: &[Sample]) {
    for (number, (ty, sql, _)) in values.iter().enumerate() {
        db.run(&format!(
            "CREATE TABLE t{number:03} (v {ty} NULL); INSERT INTO t{number:03} VALUES ({sql})"
        ));
    }
    db.let_tables_age();
}

/// Updates the mirror of those tables, and compares it with what `read --plain` gives.
pub(super) fn assert_exact(mirror: &Mirror<'_>, values: &[Sample]) {
    let plain = tempfile::tempdir().unwrap();
    let read = ["read", "--plain", "--output-dir", plain.path().to_str().unwrap()];
    mirror.db.configured(mirror.settings.clone(), &read).succeeded();
    mirror.update();
    assert_eq!(mirror.update(), 0);

    let found: BTreeMap<String, Vec<String>> = consume("values", &[&mirror.path(), plain.path()]);
    for ((ty, sql, expected), found) in values.iter().zip_eq(found.values()) {
        assert_eq!(*found, [expected.unwrap_or(&found[0])], "{ty}: {sql}");
    }
}

fn every_value_is_exact_in_three_readers(db: &Database) {
    let samples = samples::prepare(db, Spelling::Plain);
    let values =
        samples.iter().flat_map(|(ty, values)| values.iter().map(move |(sql, _)| (*ty, *sql)));
    let values = values
        .filter(|(ty, sql)| *sql != "NULL" || ty.ends_with("[]"))
        .map(|(ty, sql)| (ty, sql, None));
    let values = values.chain(typed_values(db)).collect_vec();
    create_tables(db, &values);
    assert_exact(&Mirror::new(db, 10), &values);
}

fn one_value_makes_its_column_text_in_all_files(db: &Database) {
    create_hundred(db);
    db.run("ALTER TABLE t ADD day date DEFAULT '2024-02-29', ADD price numeric(5, 2) DEFAULT 1");
    let mirror = Mirror::new(db, 10);
    assert!(!mirror.run(&[]).succeeded().stderr.contains("warning"));
    db.run(
        "UPDATE t SET day = 'infinity' WHERE id = 500; UPDATE t SET price = 'NaN' WHERE id = 900",
    );
    assert_contains(
        &mirror.run(&[]).succeeded().stderr,
        &["written as text", r#""day" of public.t, "price" of"#],
    );
    mirror.assert_equals(&["t"]);
    db.run("DELETE FROM t WHERE id = 500");
    assert_eq!(mirror.update(), 9);
}
