//! Rows that are too large for memory, and so go through files in slices.

use std::collections::BTreeMap;
use std::fs;

use itertools::Itertools;
use serde_json::json;

use super::values::{assert_exact, create_tables, typed_values};
use super::{Mirror, consume};
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::run::Run;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_any_postgres![
            large_values_of_each_kind_are_exact,
            small_values_are_the_same_in_a_large_row,
            large_rows_are_followed_among_small_ones,
            stray_bytes_survive_slicing,
            a_long_range_takes_several_files,
        ],
        on_own_servers!([Engine::Mysql], [the_server_cuts_large_rows]),
    ])
}

/// A type, a value, and the type that DuckDB is to see. The first word names the engine.
const LARGE: &str = r#"
    postgres | text | repeat('é€😀x"', 400000) | VARCHAR
    postgres | bytea | convert_to(repeat('abcdefé', 550001), 'UTF8') | BLOB
    postgres | jsonb | jsonb_build_array(repeat('ü\', 1100000), 1.10) | VARCHAR
    postgres | json | ('[ ' || repeat(' ', 4300000) || '1 ]')::json | VARCHAR
    postgres | text[] | ARRAY(SELECT CASE WHEN n % 5 > 0 THEN repeat('a,"{é]\', n) END FROM generate_series(1, 1100) n) | VARCHAR[]
    postgres | text[] | ARRAY[repeat('x,', 2200000), ''] | VARCHAR[]
    postgres | text[] | array_fill(repeat('}, ', 1000), '{500,3}') | VARCHAR
    postgres | text[] | array_fill(repeat('é', 1000), '{2200}', '{0}') | VARCHAR
    postgres | pair | (1, repeat('é', 2200000), NULL)::pair | VARCHAR
    postgres | pair | (1, repeat('é', 2200000), 'null')::pair | VARCHAR
    postgres | pair[] | ARRAY(SELECT (n, repeat('],"', n), '[1, 2]')::pair FROM generate_series(1, 1500) n) | VARCHAR[]
    mysql | longtext CHARSET utf8mb4 | repeat('é€😀x"', 400000) | VARCHAR
    mysql | longtext CHARSET latin1 | repeat('é€x', 1500000) | VARCHAR
    mysql | longtext CHARSET utf16 | repeat('😀x', 750000) | VARCHAR
    mysql | longblob | repeat(X'00FF80C3A9227F', 620001) | BLOB
    mysql | json | JSON_ARRAY(repeat('ü"', 1100000), 1) | VARCHAR"#;

fn large_values_of_each_kind_are_exact(db: &Database) {
    if db.server.engine == Engine::Postgres {
        db.run("CREATE TYPE pair AS (n int, words text, more json)");
    }
    let values = LARGE.lines().filter_map(|line| line.trim().split(" | ").collect_array::<4>());
    let values = values.filter(|[engine, ..]| *engine == db.server.engine.name());
    let values = values.map(|[_, ty, sql, seen]| (ty, sql, Some(seen))).collect_vec();
    let mut mirror = Mirror::new(db, 10);
    create_tables(db, &values);
    if db.server.product == "mariadb" {
        db.run("SET GLOBAL max_allowed_packet = 1048576");
    }
    assert_exact(&mirror, &values);

    // `read` hashes each value whole.
    mirror.set(json!({"tableRules": [{"tables": "t*", "hash": ["v"]}], "hashKey": "k".repeat(32)}));
    let hashes = values.iter().map(|&(ty, sql, _)| (ty, sql, Some("VARCHAR"))).collect_vec();
    assert_exact(&mirror, &hashes);
}

/// A large row is encoded by other code than the rest.
fn small_values_are_the_same_in_a_large_row(db: &Database) {
    let lists = [
        ("boolean[]", "'{t,f,NULL,t,t,f,t,t,t,f,t}'"),
        ("int[]", "'{}'"),
        ("int[]", "NULL"),
        ("real[]", "'{NULL,NaN,-0.5}'"),
        ("text[]", "'{\"\",NULL}'"),
        ("text", "''"),
        ("float8", "NULL"),
    ];
    let values = typed_values(db).map(|(ty, sql, _)| (ty, sql)).chain(lists);
    let columns = values.enumerate().map(|(n, (ty, sql))| format!("({sql})::{ty} AS v{n}"));
    db.run(&format!(
        "CREATE TABLE t AS SELECT repeat('x', n) AS k, {} FROM unnest('{{1,5000000,2}}'::int[]) n",
        columns.format(", ")
    ));
    let mirror = Mirror::new(db, 10);
    mirror.update();
    let found: BTreeMap<String, Vec<usize>> = consume("distinct", &[&mirror.path()]);
    assert_eq!(found["public.t"], [1, 1, 1]);
}

fn large_rows_are_followed_among_small_ones(db: &Database) {
    let text = if db.server.engine == Engine::Mysql { "longtext" } else { "text" };
    db.create_numbers(12);
    db.run(&format!(
        "CREATE TABLE keyed (id int PRIMARY KEY, a {text}, b {text}); CREATE TABLE keyless (id int, a {text}, b {text});
         CREATE VIEW joined AS SELECT id, a, b FROM numbers JOIN keyed ON id = n"
    ));
    for table in ["keyed", "keyless"] {
        db.run(&format!(
            "INSERT INTO {table} SELECT n, repeat(concat(n, 'é'), CASE n WHEN 5 THEN 1500000 WHEN 6 THEN 900000 ELSE n END),
                                        CASE WHEN n % 2 = 0 THEN repeat('b', CASE n WHEN 6 THEN 2000000 ELSE 5000 END) END
             FROM numbers"
        ));
    }
    db.let_tables_age();
    let (mut mirror, all) = (Mirror::new(db, 5), ["joined", "keyed", "keyless", "numbers"]);
    mirror.set(json!({"discoveryFilters": {"include_views": true}}));
    assert_eq!(mirror.update(), 48);
    mirror.assert_equals(&all);
    assert_eq!(mirror.update(), 0);

    // The rows are read again, and are found to be as they were.
    db.run("UPDATE keyed SET id = id");
    mirror.run(&["--check"]).succeeded();
    db.run("UPDATE keyed SET a = concat(a, '!') WHERE id = 5");
    assert_contains(mirror.run(&["--check"]).findings(), &["keyed: its rows have changed"]);
    let without_room = Run::of(mirror.command(&["--check"]).env("TMPDIR", "/missing"), b"");
    assert_contains(&without_room.failure(), &["needs a temporary file in /missing"]);

    db.run("DELETE FROM keyless WHERE id = 6");
    mirror.run(&["--jobs=2"]).succeeded();
    mirror.assert_equals(&all);
    mirror
        .run(&[
            "--where=keyed: id NOT IN (0, 99)",
            "--where=keyless: id > 0",
            "--where=joined: 1 = 1",
        ])
        .succeeded();
    mirror.assert_equals(&all);
}

/// By default, MySQL 5.7 cannot store a large value.
fn the_server_cuts_large_rows(programs: &Programs) {
    let own = OwnServer::start(programs, &["--max-allowed-packet=64M"]);
    large_rows_are_followed_among_small_ones(&Database::create(&own.server, "changes"));
    what_is_random_is_worked_out_once(&Database::create(&own.server, "random"));
    large_values_of_each_kind_are_exact(&Database::create(&own.server, "kinds"));
}

/// Each value is one letter, so the slices of two would show.
fn what_is_random_is_worked_out_once(db: &Database) {
    db.create_numbers(6);
    db.run(
        "CREATE TABLE sampled (v longtext); INSERT INTO sampled SELECT repeat(n, 4200000) FROM numbers;
         CREATE VIEW computed AS SELECT repeat(floor(rand() * 10), 4200000) AS v FROM numbers",
    );
    db.let_tables_age();
    let mirror = Mirror::new(db, 10);
    mirror.run(&["--include-views", "--where=sampled: rand() < 0.6"]).succeeded();
    let copies = mirror.rows();
    assert_eq!(copies[&format!("{}.computed", db.schema())].len(), 6);
    for (table, rows) in copies.iter().filter(|(table, _)| !table.ends_with("numbers")) {
        assert!(rows.iter().all(|it| it.len() == 4_200_000 && it.bytes().all_equal()), "{table}");
    }
}

fn stray_bytes_survive_slicing(db: &Database) {
    let options = "ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0";
    let db = Database::create_with(&db.server, &format!("{}ascii", db.name), options);
    let values = [("text", r"repeat(E'\xC3\xA9\xED\xA0\x80\xFF\xE2\x82a', 500000)", None)];
    create_tables(&db, &values);
    assert_exact(&Mirror::new(&db, 10), &values);
}

/// Each large row is a row group, and a file's footer takes only so many of those.
fn a_long_range_takes_several_files(db: &Database) {
    let columns = (0..1590).map(|n| format!("NULL::int AS k{n}")).format(", ");
    db.run(&format!(
        "CREATE TABLE t AS SELECT 1 AS v, repeat('x', 4200000) AS k, {columns} FROM generate_series(1, 27)"
    ));
    let mirror = Mirror::new(db, 10);
    assert_eq!(mirror.update(), 27);
    let parts = mirror.parts();
    assert_eq!(parts.len(), 3);
    assert_eq!((mirror.update(), &mirror.parts()), (0, &parts));

    fs::remove_file(parts.keys().nth(1).unwrap()).unwrap();
    assert_eq!(mirror.update(), 27);
    mirror.assert_equals(&["t"]);
    db.run("DELETE FROM t WHERE ctid IN (SELECT ctid FROM t LIMIT 26)");
    assert_eq!(mirror.update(), 1);
    mirror.assert_equals(&["t"]);
}
