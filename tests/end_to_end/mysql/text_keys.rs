//! Text keys on which the server's sort, its index and its comparisons disagree.

use itertools::Itertools;
use serde_json::json;

use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Mysql],
        [no_row_falls_between_two_pages, a_read_keeps_the_order_that_it_began_in]
    )
}

fn no_row_falls_between_two_pages(db: &Database) {
    let with_nuls = r"('a\0'), ('a'), ('a\0\0'), ('a\t'), (''), ('\0b')";
    let mut cases = vec![
        ("varchar(9) COLLATE utf8mb4_unicode_ci", "k(2)", "('ßa'), ('ssa'), ('sb'), ('ßb')"),
        ("varchar(9) COLLATE macroman_bin", "k(3)", with_nuls),
        ("varchar(9) COLLATE macroman_bin", "k", with_nuls),
    ];
    if db.server.product == "mariadb" {
        cases.push(("varchar(9) COLLATE utf8mb4_nopad_bin", "k", with_nuls));
        cases.push(("char(9) COLLATE cp1250_general_nopad_ci", "k", with_nuls));
    }
    for (ty, key, rows) in cases {
        db.run(&format!(
            "SET NAMES utf8mb4; DROP TABLE IF EXISTS t;
             CREATE TABLE t (n int AUTO_INCREMENT, k {ty} NOT NULL, v int, KEY (n), UNIQUE ({key}));
             INSERT INTO t (k) VALUES {rows}"
        ));
        let read = db.configured(json!({"advanced": {"backfill_chunk_size": 1}}), &["read"]);
        let found = read.json_lines().iter().map(|row| row["n"].to_string()).sorted().collect_vec();
        assert_eq!(found, db.run("SELECT n FROM t ORDER BY n"), "{ty}, {key}");
    }
}

fn a_read_keeps_the_order_that_it_began_in(db: &Database) {
    db.run(
        "CREATE TABLE t (k varchar(9) COLLATE utf8mb4_general_ci, PRIMARY KEY (k(3)));
         INSERT INTO t VALUES ('a'), ('B'), ('c'), ('D')",
    );
    let config = db.config(json!({"advanced": {"backfill_chunk_size": 2}}));
    let start = || {
        let mut capture = Capture::new(db.server.engine, config.clone(), &db.discover(&[]).0);
        capture.run(1);
        capture
    };
    let finish = |mut capture: Capture| {
        capture.run(usize::MAX);
        capture.documents[0].iter().map(|row| row["k"].as_str().unwrap()).join("")
    };

    // The first release sorted every key by its collation, and would have stopped after `a` and `B`.
    let mut released = start();
    released.documents[0].clear();
    released.state["bindings"]["t"]["after"] = json!(["42"]);
    assert_eq!(finish(released), "cD");

    // With the table's storage in its position, any ALTER would make it start again.
    let mut by_bytes = start();
    by_bytes.state["bindings"]["t"].as_object_mut().unwrap().remove("storage").unwrap();
    db.run("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (k)");
    assert_eq!(finish(by_bytes), "BDac");
}
