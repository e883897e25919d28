//! The copy follows every kind of change, and costs little when there is little.

use itertools::Itertools;
use serde_json::json;

use super::{Mirror, create_hundred};
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::server::Engine;
use crate::support::tap::{Tap, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                only_changed_ranges_are_read,
                migrations_are_followed,
                views_and_keyless_tables_are_followed,
                ranges_split_and_join,
                small_tables_share_their_fingerprints_queries,
            ]
        ),
        on_servers!(
            [Engine::Postgres],
            [
                values_that_change_without_a_write_are_followed,
                large_values_share_files_with_small_ones
            ]
        ),
        on_servers!([Engine::Mysql], [the_checksum_tells_close_values_apart]),
        on_own_servers!([Engine::Postgres], [a_restarted_server_is_read_again]),
    ])
}

fn large_values_share_files_with_small_ones(db: &Database) {
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY, a text, b text);
         INSERT INTO t SELECT n, repeat(n::text, CASE WHEN n % 7 = 0 THEN 600000 ELSE 1 END), nullif(n % 2, 0)
         FROM generate_series(1, 20) n",
    );
    let mirror = Mirror::new(db, 5);
    assert_eq!(mirror.update(), 20);
    mirror.assert_equals(&["t"]);
    db.run("UPDATE t SET a = NULL WHERE id = 13");
    assert_eq!(mirror.update(), 5);
    mirror.assert_equals(&["t"]);
}

fn only_changed_ranges_are_read(db: &Database) {
    create_hundred(db);
    let mirror = Mirror::new(db, 10);
    assert_eq!(mirror.run(&["--check"]).findings(), format!("{}.t: it has no copy\n", db.schema()));
    assert!(!mirror.path().exists());
    assert_eq!(mirror.update(), 100);
    for (change, rows) in [
        ("UPDATE t SET a = 'b' WHERE id = 350", 10),
        ("UPDATE t SET a = NULL, b = 'a' WHERE id = 100", 10),
        ("DELETE FROM t WHERE id = 520; INSERT INTO t VALUES (521, 'a', NULL)", 10),
        ("UPDATE t SET id = 1 WHERE id = 750", 20),
        ("INSERT INTO t VALUES (5000, 'a', NULL)", 1),
    ] {
        let files = mirror.files();
        assert_eq!((mirror.update(), mirror.run(&["--check"]).text()), (0, ""));
        db.run(change);
        assert_contains(mirror.run(&["--check"]).findings(), &[".t: its rows have changed"]);
        assert_eq!(mirror.files(), files);
        assert_eq!(mirror.update(), rows, "{change}");
        let written =
            mirror.parts().into_iter().filter(|(path, time)| files.get(path) != Some(time));
        assert!(written.count() <= 3, "{change}");
        mirror.assert_equals(&["t"]);
    }
    let parts = mirror.parts();
    db.run("UPDATE t SET a = a WHERE id = 350");
    assert_eq!(mirror.run(&["--check"]).text(), "");
    assert_contains(&mirror.run(&[]).succeeded().stderr, &["1 table unchanged, 0 updated"]);
    assert_eq!(mirror.parts(), parts);
}

fn migrations_are_followed(db: &Database) {
    create_hundred(db);
    let mirror = Mirror::new(db, 10);
    let [retype, rekey] = match db.server.engine {
        Engine::Postgres => {
            ["ALTER TABLE t ALTER c TYPE decimal(9, 2)", "ALTER TABLE t DROP CONSTRAINT t_pkey"]
        }
        _ => ["ALTER TABLE t MODIFY c decimal(9, 2)", "ALTER TABLE t DROP PRIMARY KEY"],
    };
    mirror.update();
    for change in [
        "ALTER TABLE t ADD c int DEFAULT 7",
        "ALTER TABLE t DROP c, ADD c int DEFAULT 8",
        retype,
        &format!("{rekey}; ALTER TABLE t DROP b"),
        "ALTER TABLE t ADD PRIMARY KEY (c, id)",
        "TRUNCATE t",
        "INSERT INTO t VALUES (1, 'a', 1)",
    ] {
        db.run(change);
        mirror.update();
        mirror.assert_equals(&["t"]);
    }
    db.run("ALTER TABLE t RENAME TO u");
    assert_contains(mirror.run(&["--check"]).findings(), &[".u: it has no copy", ".t: it is gone"]);
    mirror.update();
    mirror.assert_equals(&["u"]);
    assert!(!mirror.folder_of("t").exists());
}

fn views_and_keyless_tables_are_followed(db: &Database) {
    db.run(
        "CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 1), (1, 1), (2, 2), (2, 2);
         CREATE VIEW v AS SELECT a + b AS c FROM t",
    );
    let mut mirror = Mirror::new(db, 2);
    mirror.set(json!({"discoveryFilters": {"include_views": true}}));
    assert_eq!([mirror.update(), mirror.update()], [8, 0]);
    for change in
        ["UPDATE t SET a = 3 WHERE a = 1", "CREATE OR REPLACE VIEW v AS SELECT a - b AS c FROM t"]
    {
        db.run(change);
        mirror.update();
        mirror.assert_equals(&["t", "v"]);
    }
}

fn ranges_split_and_join(db: &Database) {
    create_hundred(db);
    let mirror = Mirror::new(db, 20);
    mirror.update();
    db.run("INSERT INTO t SELECT id + 1, a, b FROM t");
    mirror.update();
    db.run("UPDATE t SET a = 'b' WHERE id = 450");
    assert_eq!(mirror.update(), 20);
    for end in (100..1000).step_by(100) {
        db.run(&format!("DELETE FROM t WHERE id < {end} AND id % 100 <> 0"));
        mirror.update();
    }
    mirror.assert_equals(&["t"]);
    assert!(mirror.parts().len() <= 3, "{:?}", mirror.parts());
}

fn small_tables_share_their_fingerprints_queries(db: &Database) {
    db.create_tables(64);
    db.run(&(0..64).map(|n| format!("INSERT INTO t{n:03} (id) VALUES ({n})")).join("; "));
    let mut mirror = Mirror::new(db, 0);
    mirror.update();
    db.run("INSERT INTO t005 (id) VALUES (100), (101)");
    let tap = Tap::watching(db.port());
    mirror.set(tap.settings("1m"));
    assert_eq!(mirror.update(), 3);
    let count = |opening| occurrences(&tap.traffic().requests, opening).len();
    assert!(count("SET LOCAL lock_timeout") + count("lock_wait_timeout =") <= 3);
}

fn values_that_change_without_a_write_are_followed(db: &Database) {
    db.run(
        "CREATE TYPE mood AS ENUM ('a', 'b'); CREATE TABLE t (id int PRIMARY KEY, mood mood, r regclass) PARTITION BY LIST (id);
         CREATE SCHEMA other; CREATE TABLE other.spare (LIKE t); CREATE TABLE p1 PARTITION OF t FOR VALUES IN (1);
         INSERT INTO t VALUES (1, 'a', 'other.spare'); INSERT INTO other.spare VALUES (2, 'b', NULL)",
    );
    let mut mirror = Mirror::new(db, 10);
    mirror.set(json!({"discoveryFilters": {"include_schemas": ["public"]}}));
    mirror.update();
    for change in [
        "ALTER TYPE mood RENAME VALUE 'a' TO 'c'; ALTER TYPE mood RENAME VALUE 'b' TO 'a'; ALTER TYPE mood RENAME VALUE 'c' TO 'b'",
        "ALTER TABLE other.spare RENAME TO p2",
        "ALTER TABLE t ATTACH PARTITION other.p2 FOR VALUES IN (2)",
        "TRUNCATE p1",
    ] {
        db.run(change);
        mirror.update();
        mirror.assert_equals(&["t"]);
    }
    db.run(
        "CREATE DOMAIN feeling AS mood; CREATE TYPE moods AS RANGE (subtype = mood);
         CREATE TABLE list AS SELECT '{a}'::feeling[]; CREATE TABLE span AS SELECT '[a,a]'::moods",
    );
    mirror.update();
    db.run("ALTER TYPE mood RENAME VALUE 'a' TO 'z'");
    assert_contains(
        mirror.run(&["--check"]).findings(),
        &["public.list: its rows", "public.span: its rows"],
    );
}

fn the_checksum_tells_close_values_apart(db: &Database) {
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY, a varchar(9), b varchar(9), f float, j json, l longtext);
         INSERT INTO t VALUES (1, 'a', 'b', 1.0000001, '1', 'a')",
    );
    let mirror = Mirror::new(db, 10);
    mirror.update();
    for change in [
        "a = 'A'",
        "a = 'A '",
        "a = 'A b', b = ''",
        "b = NULL",
        "b = 'NULL'",
        "f = 1.0000002",
        "j = '\"1\"'",
        "l = 'A'",
    ] {
        db.run(&format!("UPDATE t SET {change}"));
        assert_eq!(mirror.update(), 1, "{change}");
    }
}

/// It may have been restored, and then other rows can have the same places and transactions.
fn a_restarted_server_is_read_again(programs: &Programs) {
    let mut own = OwnServer::start(programs, &[]);
    let db = Database::create(&own.server, "mirror");
    create_hundred(&db);
    let mirror = Mirror::new(&db, 10);
    mirror.update();
    let parts = mirror.parts();
    own.restart();
    assert_eq!([mirror.update(), mirror.update()], [100, 0]);
    assert_eq!(mirror.parts(), parts);
}
