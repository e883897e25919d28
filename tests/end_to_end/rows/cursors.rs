//! New and changed rows, by an ordinary column.

use itertools::Itertools;
use serde_json::json;

use crate::sqlserver::stand_in::StandIn;
use crate::support::admin::Admin;
use crate::support::assert_contains;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::failure;
use crate::support::reading::{Reading, ids};
use crate::support::server::Engine;

const NONE: [i64; 0] = [];

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [
                ties_and_nulls_lose_nothing,
                a_unique_cursor_repeats_nothing,
                a_capture_gives_changes_at_each_restart,
            ]
        ),
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [a_time_looks_back_and_ignores_the_future, any_sortable_type_is_a_cursor]
        ),
        on_servers!([Engine::SqlServer], [a_rowversion_waits_for_an_open_transaction]),
        on_any_postgres![
            a_changed_cursor_or_key_starts_afresh,
            a_keyless_table_numbers_on,
            a_cursor_that_goes_back_starts_afresh
        ],
        on_stand_in![
            a_column_is_a_cursor_on_sql_server,
            a_rowversion_goes_on_from_the_oldest_active_one,
            a_partitioned_index_is_not_paged
        ],
    ])
}

fn a_cursor_that_goes_back_starts_afresh(db: &Database) {
    db.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)");
    let reading = Reading::of(db, "--cursor id");
    assert_eq!(reading.ids(), [1, 2]);
    assert_eq!(reading.run().succeeded().stderr, "");
    db.run("TRUNCATE t; INSERT INTO t VALUES (1)");
    assert_eq!(reading.ids(), [1]);
    db.run("INSERT INTO t VALUES (5)");
    assert_eq!(reading.ids(), [5]);
    db.run("UPDATE t SET id = 3 WHERE id = 5");
    assert_eq!(reading.ids(), [1, 3]);
}

fn ties_and_nulls_lose_nothing(db: &Database) {
    for (number, index) in ["", "v", "v, id"].into_iter().enumerate() {
        let t = format!("t{number}");
        db.run(&format!("CREATE TABLE {t} (id int NOT NULL PRIMARY KEY, v int NULL)"));
        if !index.is_empty() {
            db.run(&format!("CREATE INDEX by_{t} ON {t} ({index})"));
        }
        db.run(&format!("INSERT INTO {t} VALUES (10, 1), (11, 1), (12, 2), (13, NULL)"));
        let flags = format!("--cursor absent --cursor v --table-pattern {t}");
        let mut reading = Reading::of(db, &flags);
        let first = reading.run();
        assert_eq!(ids(&first), [10, 11, 12, 13]);
        assert_eq!(first.stderr.contains("has no index"), index.is_empty(), "{}", first.stderr);

        // A late tie with a lower key, ties across pages, and rows that become null.
        let ties = (20..28).map(|id| format!("({id}, 5)")).join(", ");
        db.run(&format!("INSERT INTO {t} VALUES (1, 2), {ties}, (2, NULL); UPDATE {t} SET v = NULL WHERE id = 10"));
        let expected = [1, 2, 10, 12, 13].into_iter().chain(20..28).collect_vec();
        // Each run stops in the middle of the pass, and the next goes on.
        reading.set_flags(&format!("{flags} --limit 2"));
        assert_eq!((0..7).flat_map(|_| reading.ids()).sorted().collect_vec(), expected);

        reading.set_flags(&flags);
        db.run(&format!("UPDATE {t} SET v = 6 WHERE id = 11"));
        assert!(reading.ids().contains(&11));
        assert_eq!(reading.ids(), [2, 10, 11, 13]);
    }
}

fn a_unique_cursor_repeats_nothing(db: &Database) {
    db.run("CREATE TABLE t (id int NOT NULL PRIMARY KEY); CREATE TABLE other (n int NOT NULL PRIMARY KEY)");
    let reading = Reading::of(db, "--cursor id");
    assert_contains(
        &reading.run().succeeded().stderr,
        &["no cursor was found in 1 table, such as"],
    );
    db.run("INSERT INTO t VALUES (1), (2), (3)");
    assert_eq!(reading.ids(), [1, 2, 3]);
    assert_eq!(reading.ids(), NONE);
    db.run("INSERT INTO t VALUES (4), (5), (6), (7)");
    assert_eq!(reading.ids(), [4, 5, 6, 7]);
}

fn a_time_looks_back_and_ignores_the_future(db: &Database) {
    let types = match db.server.engine {
        Engine::Postgres => ["timestamp", "timestamptz"],
        _ => ["datetime(6)", "timestamp"],
    };
    for ty in types {
        db.run(&format!(
            "DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, at {ty} NULL); CREATE INDEX by_time ON t (at);
             INSERT INTO t VALUES (1, '2020-01-01 10:00:00'), (2, '2020-01-01 12:00:00'), (9, '2037-12-31 00:00:00')"
        ));
        let mut reading = Reading::of(db, "--cursor at");
        assert_eq!(reading.ids(), [1, 2, 9]);
        db.run("INSERT INTO t VALUES (3, '2020-01-01 11:55:00'), (4, '2020-01-01 11:54:59')");
        assert_eq!(reading.ids(), [2, 3, 9]);
        reading.set_flags("--cursor at --lookback 1h");
        assert_eq!(reading.ids(), [2, 3, 4, 9]);
        reading.set_flags("--cursor at --lookback 0");
        assert_eq!(reading.ids(), [2, 9]);
    }
}

/// Each list is in the type's own order, which is not that of its text.
fn any_sortable_type_is_a_cursor(db: &Database) {
    let own: &[_] = match db.server.engine {
        Engine::Postgres => {
            db.run("CREATE TYPE mood AS ENUM ('z', 'm', 'a')");
            &[
                ("mood", ["z", "m", "a"]),
                ("inet", ["9.0.0.1", "10.0.0.1", "::1"]),
                ("text", ["a'", "b\\", "c"]),
            ]
        }
        _ => &[
            ("enum('z', 'm', 'a')", ["z", "m", "a"]),
            ("varchar(9)", ["a'", "b\\", "c"]),
            ("year", ["1999", "2000", "2001"]),
        ],
    };
    let shared = [
        ("decimal(30, 2)", ["-2.5", "9.01", "10"]),
        ("real", ["0.1", "0.7", "1e10"]),
        ("date", ["2019-12-01", "2020-01-01", "2020-02-01"]),
    ];
    for (ty, values) in shared.iter().chain(own) {
        let insert = |id: usize| {
            let mut text = values[id].replace('\'', "''");
            if db.server.engine == Engine::Mysql {
                text = text.replace('\\', r"\\");
            }
            db.run(&format!("INSERT INTO t VALUES ({id}, '{text}')"));
        };
        db.run(&format!("DROP TABLE IF EXISTS t; CREATE TABLE t (id int PRIMARY KEY, v {ty} NOT NULL); CREATE INDEX by_v ON t (v)"));
        let reading = Reading::of(db, "--cursor v");
        (0..2).for_each(insert);
        assert_eq!(reading.ids(), [0, 1], "{ty}");
        insert(2);
        assert_eq!([reading.ids(), reading.ids()], [vec![1, 2], vec![2]], "{ty}");
    }
}

fn a_changed_cursor_or_key_starts_afresh(db: &Database) {
    db.run("CREATE TABLE t (id int PRIMARY KEY, v int UNIQUE NOT NULL, j json); INSERT INTO t VALUES (1, 1), (2, 2)");
    let mut reading = Reading::of(db, "");
    assert_eq!([reading.ids(), reading.ids()], [vec![1, 2], vec![]]);
    for (flags, ddl, cause) in [
        ("--cursor v", "", "its cursor has changed"),
        ("--cursor id", "", "its cursor has changed"),
        ("--cursor v", "ALTER TABLE t ALTER id TYPE bigint", "its key has changed"),
        (
            "--cursor v",
            "ALTER TABLE t DROP v, ADD v int UNIQUE; UPDATE t SET v = id",
            "its columns have changed",
        ),
        ("", "", "its cursor has changed"),
    ] {
        reading.set_flags(flags);
        db.run(ddl);
        let run = reading.run();
        assert_eq!([ids(&run), reading.ids()], [vec![1, 2], vec![]], "{flags}");
        assert_contains(&run.stderr, &["is read from its beginning", cause]);
    }
    reading.set_flags("--cursor j");
    assert_contains(reading.run().error(), &[r#""j" of public.t cannot be a cursor"#]);
    assert_contains(db.command(&["read", "--cursor", "v"]).error(), &["--state"]);
}

fn capture(db: &Database, advanced: &serde_json::Value) -> Capture {
    Capture::new(db.server.engine, db.config(json!({"advanced": advanced})), &db.discover(&[]).0)
}

fn a_capture_gives_changes_at_each_restart(db: &Database) {
    db.create_numbers(5);
    let mut capture = capture(db, &json!({"backfill_chunk_size": 2}));
    let numbers = |capture: &mut Capture, checkpoints| {
        capture.run(checkpoints);
        capture.documents[0].drain(..).map(|it| it["n"].as_i64().unwrap()).collect_vec()
    };
    assert_eq!(numbers(&mut capture, usize::MAX), [1, 2, 3, 4, 5]);
    assert_eq!(capture.state["bindings"]["numbers"]["version"], 1);

    capture.config["advanced"]["cursors"] = json!(["n"]);
    assert_eq!(numbers(&mut capture, usize::MAX), [1, 2, 3, 4, 5]);
    db.run("INSERT INTO numbers VALUES (6), (7), (8)");
    assert_eq!([numbers(&mut capture, 1), numbers(&mut capture, 9)], [vec![6, 7], vec![8]]);
    assert_eq!(numbers(&mut capture, usize::MAX), NONE);

    // Without a cursor, the table is read once more and then rests, whatever the patches leave behind.
    capture.config["advanced"]["cursors"] = json!([]);
    assert_eq!([numbers(&mut capture, 9).len(), numbers(&mut capture, 9).len()], [8, 0]);

    capture.bindings[0]["resourceConfig"]["cursor"] = json!("absent");
    assert_contains(&failure(&capture.open()), &[r#"has no column "absent""#]);
    capture.bindings[0]["resourceConfig"]["cursor"] = json!("n");
    assert_eq!(numbers(&mut capture, 9).len(), 8);
}

/// Flow keeps one document for each row number, so a later row must never get an earlier one's.
fn a_keyless_table_numbers_on(db: &Database) {
    db.run("CREATE TABLE log (n int); INSERT INTO log VALUES (1), (2)");
    let mut capture = capture(db, &json!({"cursors": ["n"]}));
    capture.run(usize::MAX);
    db.run("INSERT INTO log VALUES (3)");
    capture.run(usize::MAX);
    let rows =
        capture.documents[0].iter().map(|it| json!([it["_meta"]["source"]["loc"][1], it["n"]]));
    assert_eq!(json!(rows.collect_vec()), json!([[0, 1], [1, 2], [2, 2], [3, 3]]));
}

fn stand_in(column: &serde_json::Value, ddl: &str) -> (StandIn, Reading) {
    let columns = json!([{"name": "id", "nullable": false}, column]);
    let index = json!({"name": "by_v", "key": ["v"], "plain": true});
    let server = StandIn::with_objects([
        json!({"name": "t", "columns": columns, "primary_key": ["id"], "indexes": [index]}),
    ]);
    server.connect().run(ddl);
    let reading = Reading::with(Engine::SqlServer, server.config(json!({})), "--cursor v");
    (server, reading)
}

fn a_column_is_a_cursor_on_sql_server() {
    let (server, mut reading) = stand_in(
        &json!({"name": "v", "nullable": true}),
        "CREATE TABLE dbo.t (id int, v int); INSERT INTO dbo.t VALUES (10, 1), (11, 2), (12, NULL)",
    );
    assert_eq!(reading.ids(), [10, 11, 12]);
    server.connect().run("INSERT INTO dbo.t VALUES (1, 2), (2, 3), (3, 3), (4, 3)");
    reading.set_flags("--cursor v --limit 2");
    assert_eq!([reading.ids(), reading.ids(), reading.ids()], [[1, 11], [2, 3], [4, 12]]);
}

/// iridium takes no binary parameter, so this checks what is asked for. The next test checks the rows.
fn a_rowversion_goes_on_from_the_oldest_active_one() {
    let (server, reading) = stand_in(
        &json!({"name": "v", "type": "timestamp", "max_length": 8, "nullable": false}),
        "CREATE TABLE dbo.t (id int, v varbinary(8)); INSERT INTO dbo.t VALUES (1, 0x0000000000007777)",
    );
    let run_at = |horizon: u64| {
        server.connect().run(&format!(
            "DELETE FROM sim.clock; INSERT INTO sim.clock VALUES (0x{horizon:016X})"
        ));
        reading.run()
    };
    assert_eq!(ids(&run_at(0x7770)), [1]);
    run_at(0x7778).succeeded();
    let page = server.requests.lock().unwrap().pop().unwrap();
    assert!(page.has("WHERE t.[v] >= @P1 ORDER BY t.[v], t.[id]"));
    assert!(page.find(&0x7770_u64.to_be_bytes()).is_some());
    assert_contains(
        &run_at(0x7777).succeeded().stderr,
        &["the server is behind the saved position"],
    );

    // A restore, after which the count of writes has caught up.
    let on_fork = |fork: &str| {
        server.connect().run(&format!(
            "DELETE FROM sim.database_recovery_status;
             INSERT INTO sim.database_recovery_status VALUES (DB_ID(), 'family', '{fork}')"
        ));
        run_at(0x7778).succeeded().stderr.contains("replaced or restored")
    };
    assert_eq!(["a", "a", "b"].map(on_fork), [false, false, true]);
}

fn a_rowversion_waits_for_an_open_transaction(db: &Database) {
    db.run("CREATE TABLE t (id int NOT NULL PRIMARY KEY, v rowversion); CREATE TABLE other (id int, v rowversion)");
    let reading = Reading::of(db, "--cursor v --table-pattern t");
    // In another table, since its locks would keep the read waiting.
    let mut slow = Admin::connect(Engine::SqlServer, &db.url);
    slow.run("BEGIN TRANSACTION; INSERT INTO other (id) VALUES (1)");
    db.run("INSERT INTO t (id) VALUES (1)");
    assert_eq!([reading.ids(), reading.ids()], [[1], [1]]);
    slow.run("COMMIT");
    db.run("INSERT INTO t (id) VALUES (2)");
    assert_eq!([reading.ids(), reading.ids()], [vec![1, 2], vec![]]);
}

/// Such an index is in order only within each partition, so every page would sort the whole table.
fn a_partitioned_index_is_not_paged() {
    let columns = ["id", "day"].map(|name| json!({"name": name, "nullable": false}));
    let server = StandIn::with_objects([
        json!({"name": "t", "columns": columns, "primary_key": ["id", "day"]}),
    ]);
    server
        .connect()
        .run("CREATE TABLE dbo.t (id int, day int); INSERT INTO dbo.t VALUES (1, 1), (2, 1)");
    let is_paged = |partitioned_by: u8| {
        server.connect().run(&format!(
            "UPDATE sim.index_columns SET partition_ordinal = CASE key_ordinal WHEN {partitioned_by} THEN 1 ELSE 0 END"
        ));
        server.requests.lock().unwrap().clear();
        let run = server.configured(json!({"advanced": {"backfill_chunk_size": 1}}), &["read"]);
        assert_eq!(ids(&run), [1, 2]);
        server.was_sent("t.[id] > CAST(@P")
    };
    assert_eq!([1, 2].map(is_paged), [true, false]);
}
