//! New and changed rows, by PostgreSQL's `xmin`. Any open transaction on a server makes rows repeat,
//! so the tests that count rows have a server to themselves.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use fastrand::Rng;
use serde_json::Value;

use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::reading::{Reading, ids};
use crate::support::server::Engine;
use crate::support::{assert_contains, on_two_versions};

const NONE: [i64; 0] = [];

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_two_versions(on_own_servers!(
            [Engine::Postgres],
            [nothing_is_missed_and_nothing_old_is_repeated]
        )),
        on_two_versions(on_servers!(
            [Engine::Postgres],
            [the_output_ends_as_the_table_despite_writers_and_kills]
        )),
    ])
}

/// One test, because setting a server up is slow.
fn nothing_is_missed_and_nothing_old_is_repeated(programs: &Programs) {
    let mut own = OwnServer::start(programs, &["--autovacuum=off"]);
    let db = Database::create(&own.server, "xmin");
    db.run("CREATE TABLE t (id int PRIMARY KEY, v int) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100)");
    db.run("INSERT INTO t SELECT generate_series(1, 7); CREATE TABLE high (LIKE t INCLUDING ALL); INSERT INTO high VALUES (100)");
    let reading = Reading::of(&db, "--cursor xmin --table-pattern t");
    assert_eq!([reading.ids().len(), reading.ids().len()], [7, 0]);

    // The lower numbers commit last, one of them in a subtransaction.
    let mut slow = Admin::connect(Engine::Postgres, &db.url);
    slow.run(
        "BEGIN; UPDATE t SET v = 1 WHERE id = 2; SAVEPOINT s; INSERT INTO t VALUES (8); RELEASE s",
    );
    db.run("INSERT INTO t VALUES (9)");
    assert_eq!(reading.ids(), [9]);
    slow.run("COMMIT");
    assert_eq!([reading.ids(), reading.ids()], [vec![2, 8, 9], vec![]]);

    db.run("VACUUM (FULL, FREEZE) t");
    assert_eq!(reading.ids(), NONE);
    db.run("ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (100) TO (200)");
    assert_eq!(reading.ids(), [100]);

    db.run("UPDATE t SET v = 2 WHERE id = 3");
    db.run("COPY (SELECT) TO PROGRAM 'cat > standby.signal'");
    own.restart();
    assert_eq!([reading.ids(), reading.ids()], [vec![3], vec![]]);

    let mut admin = Admin::connect(Engine::Postgres, &db.url);
    admin.run("SELECT pg_promote()");
    admin.run("CHECKPOINT");
    let starts_afresh = |cause, rows| {
        let run = reading.run();
        assert_contains(&run.stderr, &[cause]);
        assert_eq!([ids(&run).len(), reading.ids().len()], [rows, 0]);
    };
    starts_afresh("replaced, restored or promoted", 10);
    admin.run("ALTER TABLE t DETACH PARTITION high; DROP TABLE t; ALTER TABLE high RENAME TO t");
    starts_afresh("replaced, restored or promoted", 1);

    let mut state: Value = reading.file("state").parse().unwrap();
    state["tables"]["public"]["t"]["cursor"]["since"] = "0000000100000000".into();
    reading.write("state", &state.to_string());
    starts_afresh("the server is behind the saved position", 1);
}

const KEYS: u32 = 60;

/// Each writer has keys of its own, so none waits for another.
fn write(db: &url::Url, writer: u32, seed: u64, stop: &AtomicBool) {
    let (mut admin, mut random) = (Admin::connect(Engine::Postgres, db), Rng::with_seed(seed));
    while !stop.load(Ordering::Relaxed) {
        admin.run("BEGIN");
        for _ in 0..random.u32(1..4) {
            let (id, value) = (writer * KEYS + random.u32(..KEYS), random.u16(..));
            let ending = if random.u8(..5) == 0 { "ROLLBACK TO s" } else { "RELEASE s" };
            // Some transactions outlast a whole run.
            let pause = if random.u8(..12) == 0 { 0.4 } else { 0.01 };
            admin.run(&format!(
                "SAVEPOINT s; INSERT INTO t VALUES ({id}, {value}) ON CONFLICT (id) DO UPDATE SET v = {value}; {ending}; SELECT pg_sleep({pause})"
            ));
        }
        admin.run(if random.u8(..8) == 0 { "ROLLBACK" } else { "COMMIT" });
    }
}

fn the_output_ends_as_the_table_despite_writers_and_kills(db: &Database) {
    for seed in crate::support::seeds() {
        db.run("DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n * 5, 0 FROM generate_series(0, 35) n");
        let (reading, stop, url) =
            (Reading::of(db, "--cursor xmin"), &AtomicBool::new(false), &db.url);
        let (mut random, mut output) = (Rng::with_seed(seed), String::new());
        thread::scope(|scope| {
            for writer in 0..3 {
                let seed = random.u64(..);
                scope.spawn(move || write(url, writer, seed, stop));
            }
            for _ in 0..20 {
                let mut child =
                    reading.command().stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
                let (mut rows, mut text) =
                    (BufReader::new(child.stdout.take().unwrap()), String::new());
                for _ in 0..random.u8(..30) {
                    rows.read_line(&mut text).unwrap();
                }
                child.kill().and_then(|()| child.wait()).unwrap();
                rows.read_to_string(&mut text).unwrap();
                output.extend(text.split_inclusive('\n').filter(|line| line.ends_with('\n')));
            }
            stop.store(true, Ordering::Relaxed);
        });
        // The first may only finish a pass that was interrupted.
        output.extend([reading.run().text(), reading.run().text()]);

        let by_key = |lines: &str| -> BTreeMap<_, _> {
            let rows = lines.lines().map(|line| line.parse::<Value>().unwrap());
            rows.map(|row| (row["id"].as_i64(), row["v"].as_i64())).collect()
        };
        let table = db.run("SELECT to_json(t) FROM t").join("\n");
        assert_eq!(by_key(&output), by_key(&table), "seed {seed}");
    }
}
