//! Connections that are cut or stall, and servers that restart.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use serde_json::{Value, json};

use crate::sqlserver::stand_in::StandIn;
use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request, failure};
use crate::support::own_server::{OwnServer, Programs};
use crate::support::run::Run;
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(Engine::ALL, [a_cut_or_stall_is_never_a_short_list]),
        on_stand_in![a_cut_or_stall_on_sql_server_is_never_a_short_list],
        on_own_servers!([Engine::Postgres, Engine::Mysql], [a_restart_is_never_a_short_list]),
    ])
}

/// Passes on only the first `limit` bytes that the server sends. Later connections work.
pub fn failing_after(port: u16, limit: usize, fault: fn() -> Then) -> Tap {
    let has_failed = AtomicBool::new(false);
    Tap::new(port, move |direction, piece, traffic| {
        let allowed = limit.saturating_sub(traffic.lock().unwrap().replies.len());
        if direction == Direction::Request
            || piece.len() < allowed
            || has_failed.swap(true, Ordering::Relaxed)
        {
            return Then::GoOn;
        }
        piece.truncate(allowed);
        fault()
    })
}

/// Where the server's messages end. A cut there leaves nothing half-read to give it away.
fn message_ends(engine: Engine, replies: &[u8]) -> Vec<usize> {
    let length = |bytes: &[u8]| match (engine, bytes) {
        (Engine::Postgres, &[_, a, b, c, d, ..]) => Some(1 + u32::from_be_bytes([a, b, c, d])),
        (Engine::Mysql, &[a, b, c, ..]) => Some(4 + u32::from_le_bytes([a, b, c, 0])),
        (Engine::SqlServer, &[_, _, a, b, ..]) => Some(u16::from_be_bytes([a, b]).into()),
        _ => None,
    };
    std::iter::successors(Some(0), |&end| Some(end + length(&replies[end..])? as usize)).collect()
}

fn check_faults(engine: Engine, port: u16, config: &dyn Fn(Value) -> Value) {
    let discover = |tap: &Tap, timeout| {
        Run::with_config(
            engine,
            config(tap.settings(timeout)).to_string().as_bytes(),
            &["discover", "--format", "jsonl"],
        )
    };
    let watched = Tap::watching(port);
    let whole = discover(&watched, "1m");
    let ends = message_ends(engine, &watched.traffic().replies);
    let total = *ends.last().unwrap();
    let spread = ends.iter().step_by(ends.len().div_ceil(20));
    let cuts =
        ends[..ends.len().min(12)].iter().chain(spread).chain(ends.iter().rev().take(6)).copied();
    let cuts = cuts
        .chain((1..6).map(|sixth| total * sixth / 6))
        .unique()
        .map(|limit| (limit, (|| Then::Cut) as fn() -> Then, "1m"));
    let stalls =
        [0, total / 2, total - 1].map(|limit| (limit, (|| Then::Stall) as fn() -> Then, "1s"));

    let mut failures = 0;
    for (limit, fault, timeout) in cuts.chain(stalls) {
        let run = discover(&failing_after(port, limit, fault), timeout);
        if run.code == Some(0) {
            assert!(run.text() == whole.text(), "a short list after {limit} of {total} bytes");
            failures += usize::from(run.stderr.contains("trying again"));
        } else {
            assert_eq!(run.code, Some(2));
            assert!(
                whole.stdout.starts_with(&run.stdout),
                "wrong bindings after {limit} of {total} bytes"
            );
            assert!(
                run.stderr.lines().count() == 1 && !run.stderr.contains("internal error"),
                "{}",
                run.stderr
            );
            failures += 1;
        }
    }
    assert!(failures > 10, "only {failures} faults had any effect");

    // MySQL's tables are listed again while other tests run DDL, so a later run can be far shorter.
    let tap = failing_after(port, total / 2, || Then::Cut);
    let run = Codec::Json.converse(engine, &[Request::Discover(config(tap.settings("1m")))]);
    assert_contains(&run.succeeded().stderr, &["connection to the server was lost"]);
    let bindings = &run.json_lines()[0]["discovered"]["bindings"];
    assert_eq!(bindings.as_array().unwrap().len(), whole.json_lines().len());

    // A file can be begun again, however much of it was written.
    let (tap, file) =
        (failing_after(port, total * 5 / 6, || Then::Cut), tempfile::NamedTempFile::new().unwrap());
    let flags = ["discover", "--format", "jsonl", "-o", file.path().to_str().unwrap()];
    Run::with_config(engine, config(tap.settings("1m")).to_string().as_bytes(), &flags).succeeded();
    assert!(std::fs::read(&file).unwrap() == whole.stdout);

    let tap = Tap::new(port, move |_, piece, traffic| {
        if traffic.lock().unwrap().replies.len() + piece.len() < total / 2 {
            return Then::GoOn;
        }
        piece.clear();
        Then::Cut
    });
    let run = Codec::Json.converse(engine, &[Request::Discover(config(tap.settings("1s")))]);
    assert_contains(&failure(&run), &["gave up after 2s"]);
    assert_eq!(run.stdout, b"");
}

fn a_cut_or_stall_is_never_a_short_list(db: &Database) {
    db.create_tables(210);
    check_faults(db.server.engine, db.port(), &|extra| db.config(extra));
}

fn a_cut_or_stall_on_sql_server_is_never_a_short_list() {
    let columns = (0..12).map(|n| json!({"name": format!("{n:x<120}")})).collect_vec();
    let objects =
        (0..8).map(|n| json!({"name": format!("t{n}"), "columns": columns})).collect_vec();
    let server = StandIn::from_json(json!([{"name": "dbo", "objects": objects}]));
    check_faults(Engine::SqlServer, server.address.port(), &|extra| server.config(extra));
}

fn a_restart_is_never_a_short_list(programs: &Programs) {
    let own = OwnServer::start(programs, &[]);
    let db = Database::create(&own.server, "restart");
    db.create_tables(150);
    let whole = db.discover(&[]);

    let own = Mutex::new(Some(own));
    let (restarted, receiver) = std::sync::mpsc::channel();
    let tap = Tap::new(db.port(), move |direction, piece, _| {
        let asks_for_details =
            ["pg_index", "statistics"].iter().any(|name| !occurrences(piece, name).is_empty());
        if direction == Direction::Request
            && asks_for_details
            && let Some(mut own) = own.lock().unwrap().take()
        {
            own.restart();
            restarted.send(own).unwrap();
        }
        Then::GoOn
    });
    let interrupted = db.configured(tap.settings("1m"), &["discover"]);
    assert_contains(&interrupted.stderr, &["connection to the server was lost"]);
    assert_eq!(interrupted.bindings(), whole);
    drop(receiver.recv().unwrap());
}
