//! A cursor loses no row that the server lets us know of.

use std::ops::RangeInclusive;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::admin::Admin;
use crate::support::assert_contains;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::reading::{Reading, ids};
use crate::support::server::Engine;

const NONE: [i64; 0] = [];

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                other_columns_read_the_table_again,
                values_that_change_without_a_write_are_read_again,
                a_table_that_is_filled_anew_is_read_again,
                new_keys_arrive_whatever_their_cursor,
                a_partition_with_old_rows_arrives,
                a_table_that_loses_its_cursor_fails,
                a_late_commit_arrives,
                a_row_ahead_of_utc_hides_nothing
            ]
        ),
        on_servers!(
            [Engine::Postgres],
            [
                a_stray_number_hides_nothing,
                rows_that_a_policy_or_an_inner_view_hid_arrive,
                a_half_detached_partition_is_a_table
            ]
        ),
        on_servers!([Engine::Mysql], [a_zero_date_is_like_a_null]),
        on_any_postgres![row_numbers_past_the_end_are_deleted],
    ])
}

fn a_table_that_is_filled_anew_is_read_again(db: &Database) {
    let fill = |ids: RangeInclusive<i64>, v| {
        db.run(&format!("INSERT INTO t VALUES {}", ids.map(|id| format!("({id}, {v})")).join(", ")))
    };
    for key in ["PRIMARY KEY", "NOT NULL"] {
        db.run(&format!("DROP TABLE IF EXISTS t; CREATE TABLE t (id int {key}, v int)"));
        fill(1..=100, 0);
        let reading = Reading::of(db, "--cursor id");
        let up_to = |last| reading.ids().into_iter().filter(|&id| id <= last).count();
        assert_eq!(up_to(100), 100);
        for (round, emptying) in (1..).zip(["TRUNCATE t", "DELETE FROM t"]) {
            db.run(emptying);
            // Each load begins with the same few rows.
            fill(1..=3, 0);
            fill(4..=100 + round, round);
            assert_eq!(up_to(99), 99, "{key}, {emptying}");
        }
        // Neither updates to the first rows nor the end of their retention looks like that.
        for change in [
            "UPDATE t SET v = 9 WHERE id < 10",
            "DELETE FROM t WHERE id < 63",
            "DELETE FROM t WHERE id < 99",
        ] {
            db.run(change);
            assert_eq!(up_to(101), 0, "{key}, {change}");
        }
    }
    db.run("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0)");
    let reading = Reading::of(db, "--cursor id");
    assert_eq!(reading.ids(), [1, 2]);
    db.run("DELETE FROM t; INSERT INTO t VALUES (1, 0), (2, 1), (3, 1)");
    assert_eq!(reading.ids(), [1, 2, 3]);

    // New rows with lower keys replace nothing.
    db.run("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL UNIQUE)");
    let reading = Reading::of(db, "--cursor v");
    for ids in [11..=13, 1..=9] {
        db.run(&format!(
            "INSERT INTO t VALUES {}",
            ids.clone().map(|id| format!("({id}, 99 - {id})")).join(", ")
        ));
        assert_eq!(reading.ids(), ids.collect_vec());
    }
}

fn new_keys_arrive_whatever_their_cursor(db: &Database) {
    for (key, index) in [("id", ""), ("id, n", "CREATE INDEX by_time ON t (at)")] {
        db.run(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (id int, n int NOT NULL DEFAULT 0, at date, PRIMARY KEY ({key}));
             INSERT INTO t (id, at) VALUES (1, '2020-01-01'), (2, '2020-06-01'); {index}"
        ));
        let mut reading = Reading::of(db, "--cursor at");
        assert_eq!(reading.ids(), [1, 2]);
        // History is loaded late, and in several pages.
        db.run(
            "INSERT INTO t (id, at) VALUES (3, '2019-01-01'), (4, '2019-01-01'), (5, '2018-01-01')",
        );
        reading.set_flags("--cursor at --limit 2");
        assert_eq!([reading.ids(), reading.ids()], [[2, 3], [4, 5]], "{key}");
        reading.set_flags("--cursor at");
        reading.run();
        assert_eq!(reading.ids(), [2]);

        // A refill whose keys go on from the old ones leaves nothing of the first rows to compare.
        db.run("DELETE FROM t; INSERT INTO t (id, at) VALUES (6, '2020-01-01'), (7, '2020-06-01'), (8, NULL)");
        assert_eq!(reading.ids(), [6, 7, 8], "{key}");
        assert_eq!(reading.ids(), [7, 8]);
    }
}

fn a_partition_with_old_rows_arrives(db: &Database) {
    let is_postgres = db.server.engine == Engine::Postgres;
    for key in ["PRIMARY KEY", "NOT NULL"] {
        let columns = format!("(id int {key}, v int NOT NULL)");
        db.run("DROP TABLE IF EXISTS té, loaded");
        if is_postgres {
            db.run(&format!(
                "CREATE TABLE té {columns} PARTITION BY RANGE (id); CREATE TABLE p1 PARTITION OF té FOR VALUES FROM (0) TO (10);
                 CREATE TABLE p3 PARTITION OF té FOR VALUES FROM (20) TO (30); CREATE TABLE loaded {columns}"
            ));
        } else {
            db.run(&format!(
                "CREATE TABLE té {columns} PARTITION BY RANGE (id) (PARTITION p1 VALUES LESS THAN (10),
                 PARTITION `P-é` VALUES LESS THAN (20), PARTITION p3 VALUES LESS THAN (30)); CREATE TABLE loaded {columns}"
            ));
        }
        db.run("INSERT INTO té VALUES (1, 1), (2, 2), (21, 50); INSERT INTO loaded VALUES (11, 3), (12, 4)");
        let reading = Reading::of(db, "--table té --cursor v");
        assert_eq!([reading.ids(), reading.ids()], [vec![1, 2, 21], vec![21]]);
        let [attach, refill, roll] = if is_postgres {
            [
                "ALTER TABLE té ATTACH PARTITION loaded FOR VALUES FROM (10) TO (20)",
                "TRUNCATE loaded",
                "CREATE TABLE p4 PARTITION OF té FOR VALUES FROM (30) TO (40)",
            ]
        } else {
            [
                "ALTER TABLE té EXCHANGE PARTITION `P-é` WITH TABLE loaded",
                "ALTER TABLE té TRUNCATE PARTITION `P-é`",
                "ALTER TABLE té ADD PARTITION (PARTITION p4 VALUES LESS THAN (40))",
            ]
        };
        db.run(attach);
        assert_eq!([reading.ids(), reading.ids()], [vec![11, 12, 21], vec![21]], "{key}");
        db.run(&format!("{refill}; INSERT INTO té VALUES (13, 5)"));
        assert!(reading.ids().contains(&13), "{key}");
        db.run(&format!("{roll}; INSERT INTO té VALUES (31, 60)"));
        assert_eq!([reading.ids(), reading.ids()], [vec![21, 31], vec![31]], "{key}");
    }
}

fn a_table_that_loses_its_cursor_fails(db: &Database) {
    for table in ["t", "other"] {
        db.run(&format!("CREATE TABLE {table} (id int PRIMARY KEY, v int NOT NULL); INSERT INTO {table} VALUES (1, 1)"));
    }
    let mut reading = Reading::of(db, "--cursor v");
    assert_eq!(reading.ids(), [1, 1]);
    db.run("ALTER TABLE t DROP v; ALTER TABLE t ADD w int NOT NULL DEFAULT 1");
    for _ in 0..2 {
        assert_contains(&reading.run().failure(), &[".t has lost its cursor \"v\""]);
    }
    reading.set_flags("--cursor v --cursor w");
    db.run("INSERT INTO t VALUES (2, 2)");
    assert_eq!(reading.ids(), [1, 1, 2]);
}

fn rows_that_a_policy_or_an_inner_view_hid_arrive(db: &Database) {
    let login = db.create_login();
    db.run(&format!(
        "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 9);
         ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY most ON t USING (id <> 8);
         CREATE VIEW v AS SELECT id FROM t WHERE id <> 8; CREATE VIEW above AS TABLE v;
         GRANT SELECT ON t, above TO {login}"
    ));
    let config = db.config(json!({"user": login, "password": login}));
    for (flags, change) in [
        ("--table t --cursor xmin", "ALTER POLICY most ON t USING (true)"),
        ("--table above --cursor id", "CREATE OR REPLACE VIEW v AS SELECT id FROM t"),
    ] {
        let reading = Reading::with(Engine::Postgres, config.clone(), flags);
        assert!(!reading.ids().contains(&8));
        db.run(change);
        assert_eq!(reading.ids(), (1..=9).collect_vec());
    }
}

fn other_columns_read_the_table_again(db: &Database) {
    let is_postgres = db.server.engine == Engine::Postgres;
    let mood = if is_postgres { "mood" } else { "enum('a')" };
    if is_postgres {
        db.run("CREATE TYPE mood AS ENUM ('a')");
    }
    db.run(&format!("CREATE TABLE t (id int PRIMARY KEY, note varchar(3), mood {mood}); INSERT INTO t (id) VALUES (1), (2)"));
    let mut reading = Reading::of(db, "--cursor id");
    assert_eq!(reading.ids(), [1, 2]);
    let (harmless, relabel) = if is_postgres {
        (
            "ALTER TABLE t ALTER note TYPE varchar(9); ALTER TYPE mood ADD VALUE 'b'",
            "ALTER TYPE mood RENAME VALUE 'a' TO 'c'",
        )
    } else {
        (
            "ALTER TABLE t MODIFY note varchar(9), MODIFY mood enum('a', 'b')",
            "ALTER TABLE t MODIFY mood enum('c', 'b')",
        )
    };
    db.run(harmless);
    // MySQL does not tell an altered table from one that has taken its place.
    assert_eq!(reading.ids(), if is_postgres { &NONE[..] } else { &[1, 2] });
    let rename =
        if is_postgres { "RENAME note TO remark" } else { "CHANGE note remark varchar(9)" };
    for (ddl, flags) in [
        ("ALTER TABLE t ADD channel varchar(9) NOT NULL DEFAULT 'web'", ""),
        (&format!("ALTER TABLE t {rename}"), ""),
        (relabel, ""),
        ("SELECT 1", "--exclude-column-pattern channel"),
        ("SELECT 1", ""),
    ] {
        db.run(ddl);
        reading.set_flags(&format!("--cursor id {flags}"));
        let run = reading.run();
        assert_eq!([ids(&run), reading.ids()], [vec![1, 2], vec![]], "{ddl} {flags}");
        assert_contains(&run.stderr, &["its columns have changed"]);
    }
}

fn values_that_change_without_a_write_are_read_again(db: &Database) {
    let (ddl, changes) = match db.server.engine {
        Engine::Postgres => (
            "CREATE TYPE mood AS ENUM ('a'); CREATE TYPE pair AS (x int); CREATE TABLE base (id int, moods mood[], pair pair);
             INSERT INTO base (id) VALUES (1), (2); CREATE VIEW t AS TABLE base",
            &["ALTER TYPE mood RENAME VALUE 'a' TO 'b'", "ALTER TYPE pair RENAME ATTRIBUTE x TO y", "CREATE OR REPLACE VIEW t AS SELECT * FROM base WHERE id > 0"][..],
        ),
        _ => (
            "CREATE TABLE t (id int PRIMARY KEY, a int, b int AS (id * 2)); INSERT INTO t (id) VALUES (1), (2)",
            &["ALTER TABLE t MODIFY b int AS (id * 3)", "ALTER TABLE t DROP a; ALTER TABLE t ADD a int"][..],
        ),
    };
    db.run(ddl);
    let reading = Reading::of(db, "--cursor id --include-views --table-pattern t");
    assert_eq!(reading.ids(), [1, 2]);
    for change in changes {
        assert!(!reading.ids().contains(&1));
        db.run(change);
        assert_eq!(reading.ids(), [1, 2], "{change}");
    }
}

fn a_late_commit_arrives(db: &Database) {
    let (ty, now, pause) = match db.server.engine {
        Engine::Postgres => ("timestamptz", "now()", "SELECT 1"),
        // The server's list of transactions can be a moment old.
        _ => ("timestamp(6) NULL", "now(6)", "DO SLEEP(0.2)"),
    };
    db.run(&format!(
        "CREATE TABLE t (id int PRIMARY KEY, at {ty}); INSERT INTO t VALUES (1, '2020-01-01')"
    ));
    let mut late = Admin::connect(db.server.engine, &db.url);
    late.run(&format!("BEGIN; INSERT INTO t VALUES (2, {now})"));
    db.run(&format!("INSERT INTO t VALUES (3, {now}); {pause}"));
    let reading = Reading::of(db, "--cursor at --lookback 0");
    assert_eq!(reading.ids(), [1, 3]);
    late.run("COMMIT");
    assert!(reading.ids().contains(&2));
}

fn a_row_ahead_of_utc_hides_nothing(db: &Database) {
    let (ty, utc, later) = match db.server.engine {
        Engine::Postgres => ("timestamp", "now() AT TIME ZONE 'UTC'", "interval '3 hours'"),
        _ => ("datetime", "UTC_TIMESTAMP()", "INTERVAL 3 HOUR"),
    };
    if db.server.engine == Engine::Postgres {
        db.run(&format!("ALTER DATABASE {} SET TimeZone = 'Asia/Tokyo'", db.name));
    }
    db.run(&format!("CREATE TABLE t (id int PRIMARY KEY, at {ty}); INSERT INTO t VALUES (1, {utc}), (2, {utc} + {later})"));
    let reading = Reading::with(
        db.server.engine,
        db.config(json!({"timezone": "Asia/Tokyo"})),
        "--cursor at",
    );
    assert_eq!(reading.ids(), [1, 2]);
    db.run(&format!("INSERT INTO t VALUES (3, {utc})"));
    assert!(reading.ids().contains(&3));
}

fn a_stray_number_hides_nothing(db: &Database) {
    db.run("CREATE TABLE t (id serial PRIMARY KEY, v numeric); INSERT INTO t VALUES (DEFAULT, 1), (999, 'NaN')");
    let readings = ["--cursor id", "--cursor v"].map(|flags| Reading::of(db, flags));
    assert_eq!(readings.each_ref().map(Reading::ids), [[1, 999]; 2]);
    db.run("INSERT INTO t VALUES (DEFAULT, 2)");
    assert_eq!(readings.each_ref().map(Reading::ids), [vec![2, 999], vec![1, 2, 999]]);
}

fn a_half_detached_partition_is_a_table(db: &Database) {
    db.run(
        "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF t FOR VALUES IN (1);
         CREATE TABLE p2 PARTITION OF t FOR VALUES IN (2); INSERT INTO t VALUES (1), (2)",
    );
    // Earlier versions can only detach a partition at once.
    if db.server.is_at_least(&[14]) {
        let mut reader = Admin::connect(Engine::Postgres, &db.url);
        reader.run("BEGIN; TABLE t");
        db.run("SET statement_timeout = '1s'");
        db.try_run("ALTER TABLE t DETACH PARTITION p2 CONCURRENTLY").unwrap_err();
        db.run("RESET statement_timeout");
        assert_eq!(db.run("TABLE t"), ["1"]);
    }
    assert_eq!(ids(&db.command(&["read"])), [1, 2]);
}

fn a_zero_date_is_like_a_null(db: &Database) {
    for (ty, index) in
        ["date", "datetime", "timestamp"].into_iter().cartesian_product(["", ", KEY (at)"])
    {
        db.run(&format!(
            "SET sql_mode = ''; DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, at {ty} NOT NULL DEFAULT 0 {index});
             INSERT INTO t VALUES (1, '2020-01-01'), (2, '2020-02-02')"
        ));
        let reading = Reading::of(db, "--cursor at");
        assert_eq!(reading.ids(), [1, 2]);
        db.run("INSERT INTO t (id) VALUES (3)");
        assert_eq!(reading.ids(), [2, 3], "{ty}{index}");
    }
}

/// What a destination holds that keeps the last document of each key.
fn destination(capture: &Capture) -> Vec<i64> {
    let by_number = capture.documents[0]
        .iter()
        .into_group_map_by(|it| it["_meta"]["source"]["loc"][1].as_u64());
    let last =
        by_number.into_iter().sorted_by_key(|it| it.0).filter_map(|(_, all)| all.last().copied());
    last.filter(|it| it["_meta"]["op"] != "d").map(|it: &Value| it["n"].as_i64().unwrap()).collect()
}

fn row_numbers_past_the_end_are_deleted(db: &Database) {
    db.run("CREATE TABLE t AS SELECT generate_series(1, 3) AS n");
    let bindings = db.discover(&[]).0;
    let mut capture = Capture::new(Engine::Postgres, db.config(json!({})), &bindings);
    let mut backfill = |sql: &str, count: u32, checkpoints: usize| {
        db.run(sql);
        capture.bindings[0]["stateKey"] = format!("t.v{count}").into();
        capture.run(checkpoints);
        destination(&capture)
    };
    assert_eq!(backfill("SELECT 1", 1, usize::MAX), [1, 2, 3]);
    // This run is cut short just after it has cleared the old bookmark.
    assert_eq!(backfill("DELETE FROM t WHERE n = 1", 2, 1), [1, 2, 3]);
    assert_eq!(backfill("SELECT 1", 2, usize::MAX), [2, 3]);
    // And this one among its rows, where it has no position.
    assert_eq!(backfill("INSERT INTO t SELECT generate_series(4, 25000)", 3, 3).len(), 20_000);
    assert_eq!(backfill("DELETE FROM t WHERE n > 2", 3, usize::MAX), [2]);

    assert_eq!(capture.state["rowNumbers"], json!({}));
    let validator = crate::support::bindings::validator(&bindings[0]["documentSchema"]);
    assert!(validator.is_valid(capture.documents[0].last().unwrap()));
}
