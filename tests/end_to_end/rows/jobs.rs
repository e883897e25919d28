//! `--jobs` changes how long a read takes, and nothing else.

use std::cell::Cell;
use std::fs;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::paging::random::Random;
use crate::paging::tables::{KeyedTable, prepare};
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::process::wait_until;
use crate::support::reading::Reading;
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then, occurrences};
use crate::support::{assert_contains, overlay, seeds};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                the_bytes_are_the_same_for_any_number,
                any_key_is_shared_out,
                a_kill_loses_no_position,
                a_refused_connection_costs_only_time,
                a_host_gets_the_same_documents
            ]
        ),
        on_servers!([Engine::Postgres], [a_cut_helper_does_not_cost_the_snapshot]),
        on_servers!(
            [Engine::Mysql],
            [a_snapshot_is_not_weakened_for_more_jobs, jobs_make_room_for_the_catalog]
        ),
        on_any_postgres![a_number_out_of_range_is_refused],
    ])
}

/// Tables of all sizes, with and without keys, whose pages have 20 rows.
pub fn create_mixture(db: &Database) {
    db.create_numbers(600);
    for (table, rows) in [0, 1, 19, 20, 21, 40, 41, 300, 0, 7, 90].into_iter().enumerate() {
        db.run(&format!(
            "CREATE TABLE t{table} (id int PRIMARY KEY, note varchar(9));
             INSERT INTO t{table} SELECT n, 'a' FROM numbers WHERE n <= {rows}"
        ));
    }
    db.run(
        "CREATE TABLE keyless AS SELECT n AS id FROM numbers;
         CREATE TABLE pairs (a varchar(9), id int, PRIMARY KEY (a, id));
         INSERT INTO pairs SELECT CONCAT('k', n % 3), n FROM numbers",
    );
}

/// In the widest snapshot under which the engine shares out a table's pages.
pub fn with_jobs(db: &Database, jobs: usize, settings: Value) -> Value {
    let snapshot = if db.server.engine == Engine::Postgres { "run" } else { "page" };
    let mut settings = overlay(json!({"advanced": {}}), settings);
    let own = json!({"jobs": jobs, "snapshot": snapshot, "backfill_chunk_size": 20});
    settings["advanced"] = overlay(own, settings["advanced"].take());
    if db.server.engine == Engine::Mysql {
        settings["timezone"] = "UTC".into();
    }
    settings
}

fn the_bytes_are_the_same_for_any_number(db: &Database) {
    create_mixture(db);
    let rules = ["--where=numbers: n % 7 <> 0", "--hash-column=pairs.a"];
    for flags in [&[][..], &["--plain", "--limit=50"], &rules] {
        let read = |jobs| {
            let tap = Tap::watching(db.port());
            let settings = overlay(tap.settings("1m"), json!({"hashKey": "0123456789abcdef"}));
            let run = db.configured(with_jobs(db, jobs, settings), &[&["read"], flags].concat());
            // One is the catalog's.
            assert!(tap.traffic().connections > jobs, "{}", run.stderr);
            (run.text().to_owned(), run.stderr)
        };
        let alone = read(1);
        assert!([2, 5].into_iter().all(|jobs| read(jobs) == alone), "{flags:?}");
    }

    let readings = [1, 4].map(|jobs| {
        Reading::with(db.server.engine, db.config(with_jobs(db, jobs, json!({}))), "--cursor id")
    });
    for change in
        ["UPDATE t1 SET note = 'b'", "INSERT INTO t7 SELECT n, 'b' FROM numbers WHERE n > 300"]
    {
        db.run(change);
        let [alone, together] =
            readings.each_ref().map(|it| (it.run().text().to_owned(), it.file("state")));
        assert_eq!(alone, together);
    }
}

fn any_key_is_shared_out(db: &Database) {
    let (kinds, collations) = prepare(db);
    for seed in seeds() {
        KeyedTable::one_for_each(&kinds, db, &mut Random::new(seed, db.server.engine, &collations));
        let pages = json!({"advanced": {"backfill_chunk_size": 2 + seed % 3}});
        let [alone, together] = [1, 3].map(|jobs| {
            let run = db.configured(with_jobs(db, jobs, pages.clone()), &["read"]);
            (run.code, String::from_utf8(run.stdout).unwrap())
        });
        assert_ne!(alone.1, "");
        assert_eq!(alone, together, "seed {seed}");
    }
}

fn a_kill_loses_no_position(db: &Database) {
    create_mixture(db);
    let config = db.config(with_jobs(db, 4, json!({})));
    let [whole, killed] =
        [(); 2].map(|()| Reading::with(db.server.engine, config.clone(), "-o rows.jsonl"));
    whole.run().succeeded();
    let rows = whole.file("rows.jsonl");
    for eighths in 1..8 {
        let mut child = killed.command().stderr(Stdio::null()).spawn().unwrap();
        let length =
            || fs::metadata(killed.folder.path().join("rows.jsonl")).map_or(0, |it| it.len());
        wait_until("it has come further", || length() >= rows.len() as u64 * eighths / 8);
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    killed.run().succeeded();
    assert_eq!(killed.file("rows.jsonl"), rows);
}

fn a_refused_connection_costs_only_time(db: &Database) {
    create_mixture(db);
    let login = db.create_login();
    db.run(&match db.server.engine {
        Engine::Postgres => format!(
            "ALTER USER {login} CONNECTION LIMIT 3; GRANT SELECT ON ALL TABLES IN SCHEMA public TO {login}"
        ),
        _ => format!("ALTER USER {login} WITH MAX_USER_CONNECTIONS 3; GRANT SELECT ON * TO {login}"),
    });
    let run = db.configured(with_jobs(db, 8, json!({"user": login, "password": login})), &["read"]);
    assert_eq!(run.text(), db.command(&["read"]).text());
    assert_contains(&run.stderr, &["because the server gave no more"]);

    if db.server.engine == Engine::Postgres {
        db.run("REVOKE EXECUTE ON FUNCTION pg_export_snapshot FROM PUBLIC");
        let alone =
            db.configured(with_jobs(db, 2, json!({"user": login, "password": login})), &["read"]);
        assert_eq!(alone.text(), run.text());
        assert_contains(&alone.stderr, &["cannot share a snapshot"]);
    }
}

/// The tables past the first thousand are looked up once the jobs have their connections.
fn jobs_make_room_for_the_catalog(db: &Database) {
    db.run(
        &(0..1002)
            .map(|n| format!("CREATE TABLE t{n:04} AS SELECT {n} AS n;"))
            .collect::<Vec<_>>()
            .concat(),
    );
    let login = db.create_login();
    db.run(&format!(
        "ALTER USER {login} WITH MAX_USER_CONNECTIONS 3; GRANT SELECT ON * TO {login}"
    ));
    let account = json!({"user": login, "password": login});
    let run = db.configured(account, &["read", "--snapshot=page", "--jobs=8"]);
    assert_eq!(run.json_lines().len(), 1002);
}

fn a_cut_helper_does_not_cost_the_snapshot(db: &Database) {
    db.create_numbers(600);
    let imports = AtomicUsize::new(0);
    // The tap gives each connection threads of its own.
    thread_local!(static PAGES_LEFT: Cell<Option<u8>> = const { Cell::new(None) });
    let tap = Tap::new(db.port(), move |direction, piece, _| {
        if !occurrences(piece, "SET TRANSACTION SNAPSHOT").is_empty()
            && imports.fetch_add(1, Ordering::Relaxed) == 0
        {
            PAGES_LEFT.set(Some(3));
        }
        if direction == Direction::Request && !occurrences(piece, "FETCH FIRST 20").is_empty() {
            PAGES_LEFT.set(PAGES_LEFT.get().map(|it| it.saturating_sub(1)));
        }
        if PAGES_LEFT.get() == Some(0) { Then::Cut } else { Then::GoOn }
    });
    let run = db.configured(with_jobs(db, 3, tap.settings("1m")), &["read"]);
    assert_eq!((run.text(), &*run.stderr), (db.command(&["read"]).text(), ""));
    // The two helpers, and one in their place.
    assert_eq!(occurrences(&tap.traffic().requests, "SET TRANSACTION SNAPSHOT").len(), 3);
}

fn a_snapshot_is_not_weakened_for_more_jobs(db: &Database) {
    create_mixture(db);
    for (snapshot, flag, caveat) in [
        ("run", "--table-pattern=.*", Some("one reads all tables")),
        ("table", "--table-pattern=numbers", Some("one reads each large table")),
        ("table", "--table-pattern=.*", None),
    ] {
        let tap = Tap::watching(db.port());
        let mut settings = tap.settings("1m");
        settings["advanced"]["snapshot"] = snapshot.into();
        let run = db.configured(with_jobs(db, 4, settings), &["read", flag]);
        assert_eq!(run.text(), db.command(&["read", flag]).text());
        assert_contains(&run.stderr, caveat.as_slice());
        // Beside the reader, there are the catalog's connection and one that MySQL 8 may need.
        assert_eq!(tap.traffic().connections > 3, caveat.is_none());
    }
}

fn a_host_gets_the_same_documents(db: &Database) {
    create_mixture(db);
    let documents = |jobs| {
        let config = db.config(with_jobs(db, jobs, json!({"advanced": {"snapshot": "table"}})));
        let mut capture = Capture::new(db.server.engine, config, &db.discover(&[]).0);
        capture.run(usize::MAX);
        (capture.documents, capture.state)
    };
    assert_eq!(documents(1), documents(4));
}

fn a_number_out_of_range_is_refused(db: &Database) {
    let runs: [Run; 3] = [
        db.command(&["read", "--jobs=0"]),
        db.command(&["read", "--jobs=65"]),
        db.configured(json!({"advanced": {"jobs": 0}}), &["read"]),
    ];
    assert!(runs.iter().map(Run::error).all(|it| it.contains("from 1 to 64")));
}
