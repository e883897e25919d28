//! A table that is rebuilt or swapped, as online migration tools do, is never reported absent.

use std::ops::Range;
use std::sync::Mutex;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::support::admin::Admin;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;
use crate::support::tap::{Direction, Tap, Then};

/// The docs allow a miss if a swap stalls for this long, as it does on a disk that is busy.
const STALL: Duration = Duration::from_millis(140);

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
    let is_whole = || {
        let flags = ["--table-pattern", "rebuilt|swapped"];
        Run::of(sql_discover().args(["discover", url]).args(flags), b"").bindings().0.len() == 2
    };
    let find_misses = || {
        let discoveries = (0..25).map(|_| timed(is_whole));
        discoveries.filter_map(|(is_whole, time)| (!is_whole).then_some(time)).collect_vec()
    };
    let mut stalls = Vec::new();
    let misses = thread::scope(|scope| {
        let threads = [(); 8].map(|()| scope.spawn(find_misses));
        while !threads.iter().all(thread::ScopedJoinHandle::is_finished) {
            let times = [
                "ALTER TABLE rebuilt FORCE, ALGORITHM=COPY",
                "RENAME TABLE swapped TO old, spare TO swapped, old TO spare",
            ]
            .map(|swap| timed(|| db.run(swap)).1);
            stalls.extend(times.into_iter().filter(|time| time.end - time.start >= STALL));
            sleep(Duration::from_millis(100));
        }
        threads.map(|thread| thread.join().unwrap()).concat()
    });
    for miss in misses {
        let overlaps = |stall: &Range<Instant>| stall.start < miss.end && miss.start < stall.end;
        assert!(stalls.iter().any(overlaps), "a table was missed, although no swap had stalled");
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, Range<Instant>) {
    let start = Instant::now();
    (work(), start..Instant::now())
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
