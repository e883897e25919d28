//! A table that is rebuilt or swapped, as online migration tools do, is never reported absent.

use std::sync::Mutex;
use std::thread::{self, sleep};
use std::time::Duration;

use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    on_servers!(
        [Engine::Mysql],
        [every_discovery_holds_a_table_under_migration, a_swap_in_two_steps_is_followed]
    )
}

fn every_discovery_holds_a_table_under_migration(db: &Database) {
    db.run(
        "CREATE TABLE rebuilt (id int PRIMARY KEY); CREATE TABLE swapped LIKE rebuilt;
         CREATE TABLE spare LIKE rebuilt",
    );
    let url = db.url.as_str();
    let discover_often = || {
        for _ in 0..25 {
            let flags = ["--table-pattern", "rebuilt|swapped"];
            let run = Run::of(sql_discover().args(["discover", url]).args(flags), b"");
            assert_eq!(run.bindings().0.len(), 2, "{}", run.stderr);
        }
    };
    thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(discover_often));
        while !threads.iter().all(thread::ScopedJoinHandle::is_finished) {
            db.run("ALTER TABLE rebuilt FORCE, ALGORITHM=COPY");
            db.run("RENAME TABLE swapped TO old, spare TO swapped, old TO spare");
            sleep(Duration::from_millis(100));
        }
    });
}

/// The table is away when its details are first asked for, and back when it is looked up by name.
fn a_swap_in_two_steps_is_followed(db: &Database) {
    db.create_tables(1);
    let expected = db.discover(&[]);
    let steps = [
        ("statistics", "RENAME TABLE t000 TO away"),
        ("table_type FROM", "RENAME TABLE away TO t000"),
    ];
    let state = Mutex::new((Admin::connect(Engine::Mysql, &db.url), steps.into_iter().peekable()));
    let tap = Tap::new(db.port(), move |direction, piece, _| {
        let (admin, steps) = &mut *state.lock().unwrap();
        let request = String::from_utf8_lossy(piece).replace('\n', " ");
        if direction == Direction::Request
            && let Some((_, step)) = steps.next_if(|(sign, _)| request.contains(sign))
        {
            admin.run(step);
        }
        Then::GoOn
    });
    assert_eq!(db.configured(tap.settings("1m"), &["discover"]).bindings(), expected);
}
