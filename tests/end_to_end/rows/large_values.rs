//! Values of many megabytes.

use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::Codec;
use crate::support::own_server::{OwnServer, Programs};
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_own_servers!([Engine::Mysql], [json_larger_than_the_sort_buffer_is_read]),
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                large_rows_after_small_ones_get_a_checkpoint_in_mid_page,
                a_value_that_is_slow_to_arrive_is_not_silence,
            ]
        ),
    ])
}

fn create_table(db: &Database) {
    let text = if db.server.engine == Engine::Mysql { "longtext" } else { "text" };
    db.run(&format!("CREATE TABLE t (id int PRIMARY KEY, body {text})"));
}

fn large_rows_after_small_ones_get_a_checkpoint_in_mid_page(db: &Database) {
    db.create_numbers(1036);
    create_table(db);
    db.run(
        "INSERT INTO t SELECT n, REPEAT('x', CASE WHEN n > 1000 THEN 1048576 ELSE 1 END) FROM numbers",
    );
    let bindings = db.discover(&["--table-pattern", "t"]).0;
    let mut capture = Capture::new(db.server.engine, db.config(json!({})), &bindings);
    capture.codec = Codec::Protobuf;
    capture.run(2);
    assert_eq!(capture.documents[0].len(), 1000 + 32);
    capture.run(usize::MAX);
    assert!(capture.documents[0].iter().map(|row| row["id"].as_u64().unwrap()).eq(1..=1036));
}

fn a_value_that_is_slow_to_arrive_is_not_silence(db: &Database) {
    const BYTES: usize = 3_000_000;
    create_table(db);
    db.run(&format!("INSERT INTO t VALUES (1, REPEAT('x', {BYTES}))"));
    // The value takes six seconds.
    let tap = Tap::new(db.port(), |direction, piece, _| {
        if direction == Direction::Reply {
            sleep(Duration::from_micros(2 * piece.len() as u64));
        }
        Then::GoOn
    });
    let rows = db.configured(tap.settings("3s"), &["read"]).json_lines();
    assert_eq!(rows[0]["body"].as_str().unwrap().len(), BYTES);
}

fn json_larger_than_the_sort_buffer_is_read(programs: &Programs) {
    let own = OwnServer::start(programs, &["--max-allowed-packet=64M"]);
    let db = Database::create(&own.server, "sort");
    db.run(
        "CREATE TABLE t (id text, body json, PRIMARY KEY (id(9)));
         INSERT INTO t VALUES ('a', '1'), ('b', JSON_QUOTE(REPEAT('x', 9000000))), ('c', '2')",
    );
    let rows = db.command(&["read"]).json_lines();
    assert!(rows.iter().map(|row| row["body"].to_string().len()).eq([1, 9_000_002, 1]));
}
