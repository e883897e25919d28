//! Timeouts, signals, and outputs that fail.

use std::fs;
use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::support::admin::Admin;
use crate::support::assert_contains;
use crate::support::capture::Capture;
use crate::support::database::Database;
use crate::support::flow::{Codec, Request, failure, logs};
use crate::support::process::{send_signal, wait_until};
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::{Tap, Then, occurrences};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!(
            [Engine::Postgres, Engine::Mysql],
            [
                a_slow_query_times_out,
                a_signal_stops_the_query_on_the_server,
                a_stalled_reader_is_no_timeout
            ]
        ),
        on_servers!(
            [Engine::Postgres],
            [
                a_signal_ends_a_blocked_write,
                a_closed_output_is_quiet,
                a_host_that_leaves_is_a_failure,
                a_filter_that_matches_nothing_keeps_the_old_file,
                a_full_disk_keeps_the_old_file
            ]
        ),
        offline![a_signal_ends_an_idle_connector],
    ])
}

/// A way to the database on which the query for indexes never ends.
struct Quagmire<'d> {
    db: &'d Database,
    tap: Tap,
    _lock: Admin,
}

impl<'d> Quagmire<'d> {
    fn new(db: &'d Database) -> Self {
        db.create_tables(150);
        let mut lock = Admin::connect(db.server.engine, &db.url);
        if db.server.engine == Engine::Postgres {
            lock.run("BEGIN; LOCK pg_description IN ACCESS EXCLUSIVE MODE");
        }
        // MySQL's catalog cannot be locked, so the query is made to sleep.
        let tap = Tap::new(db.port(), |_, piece, _| {
            for start in occurrences(piece, "non_unique = 0") {
                piece[start..][..10].copy_from_slice(b"SLEEP(600)");
            }
            Then::GoOn
        });
        Self { db, tap, _lock: lock }
    }

    fn stuck_queries(&self) -> usize {
        let sql = match self.db.server.engine {
            Engine::Postgres => {
                "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
            }
            _ => {
                "SELECT id FROM information_schema.processlist WHERE db = database() AND state = 'User sleep'"
            }
        };
        self.db.run(sql).len()
    }
}

fn spawn(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Nothing reads the child's output or closes its input until it has ended.
fn signal(mut child: Child, name: &str) -> Run {
    send_signal(&child, name);
    wait_until("the binary exits", || child.try_wait().unwrap().is_some());
    child.wait_with_output().unwrap().into()
}

fn a_slow_query_times_out(db: &Database) {
    let quagmire = Quagmire::new(db);
    let mut settings = quagmire.tap.settings("1m");
    settings["advanced"]["statement_timeout"] = "2s".into();
    let run = db.configured(settings, &["discover", "--format", "jsonl"]);
    assert_contains(run.error(), &["raise advanced.statement_timeout"]);
    wait_until("the server gives up too", || quagmire.stuck_queries() == 0);
}

fn a_signal_stops_the_query_on_the_server(db: &Database) {
    let quagmire = Quagmire::new(db);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bindings.json");
    fs::write(&file, "old").unwrap();
    let mut url = db.url.clone();
    url.set_port(Some(quagmire.tap.port)).unwrap();
    url.set_query(Some("sslmode=disable&statement_timeout=0"));

    for (name, code) in [("INT", 130), ("TERM", 143)] {
        let child = spawn(sql_discover().args(["discover", url.as_str(), "-o"]).arg(&file));
        wait_until("the query is stuck", || quagmire.stuck_queries() > 0);
        let run = signal(child, name);
        assert_eq!((run.code, run.stderr), (Some(code), format!("error: stopped by SIG{name}\n")));
        wait_until("the query has stopped", || quagmire.stuck_queries() == 0);
    }
    assert_eq!(
        (fs::read_dir(&folder).unwrap().count(), fs::read_to_string(file).unwrap()),
        (1, "old".into())
    );
}

/// Starts a discovery whose output is more than a pipe holds, and waits for its first byte.
fn start_writing(db: &Database, query: &str) -> Child {
    db.create_tables(250);
    let mut child = spawn(sql_discover().args(["discover", &format!("{}?{query}", db.url)]));
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

fn a_stalled_reader_is_no_timeout(db: &Database) {
    let child = start_writing(db, "statement_timeout=3s");
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert_eq!(Run::from(child.wait_with_output().unwrap()).text().lines().count(), 252);
}

fn a_signal_ends_a_blocked_write(db: &Database) {
    assert_eq!(signal(start_writing(db, ""), "TERM").code, Some(143));
}

fn a_closed_output_is_quiet(db: &Database) {
    let mut child = start_writing(db, "");
    child.stdout = None;
    assert_eq!(Run::from(child.wait_with_output().unwrap()).succeeded().stderr, "");
}

fn a_host_that_leaves_is_a_failure(db: &Database) {
    db.create_numbers(3000);
    let capture = Capture::new(db.server.engine, db.config(json!({})), &db.discover(&[]).0);
    let mut child = spawn(sql_discover().args(["connector", "postgres"]));
    child.stdin.take().unwrap().write_all(&Codec::Json.encode(&[capture.request()])).unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    assert_contains(&failure(&child.wait_with_output().unwrap().into()), &["stopped reading"]);
}

fn a_filter_that_matches_nothing_keeps_the_old_file(db: &Database) {
    let folder = tempfile::tempdir().unwrap();
    for command in ["discover", "read"] {
        let file = folder.path().join(command);
        let run = |flags: &[&str]| {
            db.command(&[&[command, "-o", file.to_str().unwrap()], flags].concat())
        };
        let is_old = || fs::read_to_string(&file).unwrap() == "old";
        run(&["--include-schema", "pubilc"]).succeeded();

        fs::write(&file, "old").unwrap();
        assert_contains(
            run(&["--include-schema", "pubilc"]).error(),
            &["is kept", "--allow-empty"],
        );
        assert!(is_old());
        run(&["--include-schema", "pubilc", "--allow-empty"]).succeeded();
        assert!(!is_old());

        // An empty database is no mistake.
        fs::write(&file, "old").unwrap();
        run(&[]).succeeded();
        assert!(!is_old());
    }
}

/// A limit on file size fails writes as a full disk does, and needs no privileges.
fn a_full_disk_keeps_the_old_file(db: &Database) {
    db.create_tables(5);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("bindings.json");
    fs::write(&file, "old").unwrap();
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"trap '' XFSZ; ulimit -f 1; exec "$@""#, "sh"])
        .arg(sql_discover().get_program());
    let run = Run::of(command.args(["discover", db.url.as_str(), "-o"]).arg(&file), b"");
    assert_contains(run.error(), &["cannot write to", "bindings.json"]);
    assert_eq!(
        (fs::read_dir(&folder).unwrap().count(), fs::read_to_string(file).unwrap()),
        (1, "old".into())
    );

    assert_contains(
        db.configured(json!({}), &["discover", "-o", "/dev/full"]).error(),
        &["No space left"],
    );
}

fn a_signal_ends_an_idle_connector() {
    let mut child = spawn(sql_discover().args(["connector", "mysql"]));
    child.stdin.as_mut().unwrap().write_all(&Codec::Json.encode(&[Request::Apply])).unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let run = signal(child, "TERM");
    assert_eq!(
        (run.code, logs(&run)),
        (Some(143), vec![("error".into(), "stopped by SIGTERM".into())])
    );
}
