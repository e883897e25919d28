//! Small tables share their round trips, and give what each would give alone.

use std::thread;
use std::time::Duration;

use itertools::Itertools;
use serde_json::json;

use crate::sqlserver::stand_in::StandIn;
use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::process::wait_until;
use crate::support::reading::{Reading, ids};
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::tap::{Tap, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            Engine::ALL,
            [tables_of_every_size_give_what_they_give_alone, each_table_keeps_its_own_cursor]
        ),
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [small_tables_share_a_transaction, waiting_for_one_table_leaves_the_others_unlocked]
        ),
        on_stand_in![small_tables_share_a_request_on_sql_server],
    ])
}

const TABLES: i64 = 64;

/// Every third table stays empty, since an empty result must still be counted as one.
fn filled() -> Vec<i64> {
    (0..TABLES).filter(|n| n % 3 != 1).collect()
}

fn fill() -> String {
    filled().iter().map(|n| format!("INSERT INTO t{n:03} (id) VALUES ({n})")).join("; ")
}

fn transactions(tap: &Tap) -> usize {
    let count = |opening| occurrences(&tap.traffic().requests, opening).len();
    count("SET LOCAL lock_timeout") + count("lock_wait_timeout =")
}

fn small_tables_share_a_transaction(db: &Database) {
    db.create_tables(TABLES.try_into().unwrap());
    db.run(&fill());
    // On MySQL, a transaction begins twice if its tables were made in this very second.
    thread::sleep(Duration::from_secs(1));
    let tap = Tap::watching(db.port());
    let rows = db.configured(tap.settings("1m"), &["read"]).json_lines();
    let found = rows.iter().map(|row| json!([row["_meta"]["source"]["table"], row["id"]]));
    itertools::assert_equal(found, filled().iter().map(|n| json!([format!("t{n:03}"), n])));
    assert_eq!(transactions(&tap), 2);
}

fn small_tables_share_a_request_on_sql_server() {
    let columns = json!([{"name": "id", "type": "int", "nullable": false}]);
    let table = |n| json!({"name": format!("t{n:03}"), "columns": columns, "primary_key": ["id"]});
    let server = StandIn::with_objects((0..TABLES).map(table));
    let mut admin = server.connect();
    admin.run(&(0..TABLES).map(|n| format!("CREATE TABLE dbo.t{n:03} (id int)")).join("; "));
    admin.run(&fill());

    let requests = |args| {
        let before = server.requests.lock().unwrap().len();
        let run = server.configured(json!({}), args);
        (run, server.requests.lock().unwrap().len() - before)
    };
    let ((_, to_discover), (read, to_read)) = (requests(&["discover"]), requests(&["read"]));
    let rows = read.json_lines();
    let found = rows.iter().map(|row| json!([row["_meta"]["source"]["table"], row["id"]]));
    itertools::assert_equal(found, filled().iter().map(|n| json!([format!("t{n:03}"), n])));
    // Another login, and three requests for each of two groups.
    assert!(to_read <= 2 * to_discover + 6, "{to_read} requests, and {to_discover} to discover");
}

fn tables_of_every_size_give_what_they_give_alone(db: &Database) {
    db.create_numbers(1001);
    let mut tables = Vec::new();
    for (rows, key) in [0, 1, 1000, 1001].into_iter().cartesian_product(["", "PRIMARY KEY"]) {
        let table = format!("t{}", tables.len());
        db.run(&format!("CREATE TABLE {table} (n int NOT NULL {key})"));
        db.run(&format!("INSERT INTO {table} SELECT n FROM numbers WHERE n <= {rows}"));
        tables.push(table);
    }
    for limit in ["5000", "1000", "2"] {
        let read = |pattern| db.command(&["read", "--limit", limit, "--table-pattern", pattern]);
        let alone = tables.iter().flat_map(|table| read(table).json_lines());
        itertools::assert_equal(read("t.").json_lines(), alone);
    }
}

fn each_table_keeps_its_own_cursor(db: &Database) {
    for table in ["a", "b", "c"] {
        db.run(&format!("CREATE TABLE {table} (id int NOT NULL PRIMARY KEY)"));
    }
    db.run("INSERT INTO a VALUES (1); INSERT INTO c VALUES (100), (101), (102), (103)");
    let reading = Reading::of(db, "--cursor id");
    assert_eq!(ids(&reading.run()), [1, 100, 101, 102, 103]);
    db.run("INSERT INTO a VALUES (2); INSERT INTO b VALUES (3); INSERT INTO c VALUES (4), (104)");
    assert_eq!(reading.ids(), [2, 3, 104]);
}

fn waiting_for_one_table_leaves_the_others_unlocked(db: &Database) {
    db.create_tables(3);
    db.run("INSERT INTO t000 (id) VALUES (0); INSERT INTO t001 (id) VALUES (1)");
    let (lock, alter, unlock) = match db.server.engine {
        Engine::Postgres => ("BEGIN; LOCK t001", "SET lock_timeout = '10s'", "COMMIT"),
        _ => ("LOCK TABLES t001 WRITE", "SET lock_wait_timeout = 10", "UNLOCK TABLES"),
    };
    let mut locker = Admin::connect(db.server.engine, &db.url);
    locker.run(lock);
    let tap = Tap::watching(db.port());
    let (engine, config) = (db.server.engine, db.config(tap.settings("1m")).to_string());
    let read = thread::spawn(move || Run::with_config(engine, config.as_bytes(), &["read"]));
    wait_until("the read has begun", || transactions(&tap) > 0);
    db.run(&format!("{alter}; ALTER TABLE t000 ALTER COLUMN id SET DEFAULT 0"));
    locker.run(unlock);
    assert_eq!(ids(&read.join().unwrap()), [0, 1]);
}
