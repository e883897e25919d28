//! Counts queries and round trips, so that a query for each table cannot creep in.

use itertools::Itertools;
use serde_json::json;

use crate::support::database::Database;
use crate::support::flow::{Codec, Request};
use crate::support::overlay;
use crate::support::process::wait_until;
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [queries_grow_with_chunks_and_not_with_tables, other_schemas_never_reach_the_client]
        ),
        on_servers!([Engine::Postgres], [chunks_share_a_round_trip]),
    ])
}

const TABLES: usize = 350;
const CHUNKS: usize = 4;

/// Where a listing reads folders, it is repeated for a span of time, so only the last one counts.
fn since_last_listing(requests: &[u8]) -> &[u8] {
    let listings = occurrences(requests, "table_name FROM  information_schema.tables");
    &requests[listings.last().copied().unwrap_or_default()..]
}

fn statements(engine: Engine, requests: &[u8]) -> usize {
    match engine {
        // Every query ends in an Execute and a Sync message.
        Engine::Postgres => occurrences(requests, "E\0\0\0\x09\0\0\0\0\0S").len(),
        _ => occurrences(since_last_listing(requests), "information_schema.").len(),
    }
}

fn queries_grow_with_chunks_and_not_with_tables(db: &Database) {
    db.create_tables(TABLES);
    let login = db.create_login();
    db.run(&match db.server.engine {
        Engine::Postgres => format!("GRANT SELECT ON ALL TABLES IN SCHEMA public TO {login}"),
        _ => format!("GRANT SELECT ON * TO {login}"),
    });
    let through =
        |tap: &Tap| overlay(tap.settings("1m"), json!({"user": login, "password": login}));
    let engine = db.server.engine;
    let (fixed, per_chunk) = if engine == Engine::Postgres { (9, 6) } else { (2, 3) };

    let tap = Tap::watching(db.port());
    let bindings = db.configured(through(&tap), &["discover"]).bindings();
    assert_eq!((bindings.0.len(), tap.traffic().connections), (TABLES, 1));
    let sent = statements(engine, &tap.traffic().requests);
    assert!((3 * CHUNKS..=fixed + per_chunk * CHUNKS).contains(&sent), "{sent} statements");
    if engine == Engine::Mysql {
        // Setting up, listing, telling views, and then batches. Each starts with a comment or a SELECT.
        let requests = since_last_listing(&tap.traffic().requests).to_vec();
        let trips: usize =
            ["\0\x03-", "\0\x03S"].iter().map(|start| occurrences(&requests, start).len()).sum();
        assert!((2..=3 + CHUNKS).contains(&trips), "{trips} round trips");
    }

    let tap = Tap::watching(db.port());
    db.configured(through(&tap), &["tables"]).succeeded();
    assert!(statements(engine, &tap.traffic().requests) <= fixed);

    // MariaDB has not counted the schema here, so it looks each table up in a branch of one statement.
    let tap = Tap::watching(db.port());
    let resources =
        bindings.0.iter().map(|binding| binding["resourceConfig"].clone()).collect_vec();
    Codec::Json
        .converse(engine, &[Request::Validate(db.config(through(&tap)), resources)])
        .succeeded();
    let requests = &tap.traffic().requests;
    let sent =
        statements(engine, requests) - occurrences(requests, "\nUNION ALL SELECT table").len();
    assert!(sent <= fixed + (per_chunk + 1) * CHUNKS, "{sent} statements");
}

/// No details are let through until every chunk has been asked for.
fn chunks_share_a_round_trip(db: &Database) {
    db.create_tables(TABLES);
    let tap = Tap::new(db.port(), |direction, _, traffic| {
        let asked_for = || occurrences(&traffic.lock().unwrap().requests, "FROM pg_index").len();
        if direction == Direction::Reply && asked_for() > 0 {
            wait_until("all chunks are asked for", || asked_for() == CHUNKS);
        }
        Then::GoOn
    });
    assert_eq!(db.configured(tap.settings("1m"), &["discover"]).bindings().0.len(), TABLES);
}

fn other_schemas_never_reach_the_client(db: &Database) {
    let other = format!("{}_unwanted", db.name);
    db.run(&format!(
        "CREATE SCHEMA IF NOT EXISTS {other}; CREATE TABLE IF NOT EXISTS {other}.unwanted (id int)"
    ));
    db.run("CREATE TABLE wanted (id int); CREATE TABLE filtered (column_of_filtered int)");
    let tap = Tap::watching(db.port());
    let flags = [
        "discover",
        "--include-schema",
        db.schema(),
        "--include-schema",
        "absent",
        "--table-pattern",
        "wanted",
    ];
    assert_eq!(db.configured(tap.settings("1m"), &flags).bindings().0.len(), 1);

    let seen = |name| !occurrences(&tap.traffic().replies, name).is_empty();
    assert_eq!(["filtered", "column_of_filtered", "unwanted"].map(seen), [true, false, false]);
}
