//! Notes how long each test takes, to show where the time of a run goes.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use itertools::Itertools;
use libtest_mimic::Trial;

const SHOWN: usize = 20;

static TAKEN: Mutex<Vec<(Duration, String)>> = Mutex::new(Vec::new());

pub fn timed(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name.clone(), || {
        let start = Instant::now();
        test();
        TAKEN.lock().unwrap().push((start.elapsed(), name));
        Ok(())
    })
}

/// Slowest first. The runs of one test on several servers count together.
pub fn print_slowest() {
    let taken = TAKEN.lock().unwrap();
    let by_test = taken.iter().map(|(time, name)| (name.split('@').next().unwrap(), *time));
    let totals = by_test.into_grouping_map().sum().into_iter();
    for (name, time) in totals.k_largest_by_key(SHOWN, |it| it.1) {
        eprintln!("{:6.1} s  {name}", time.as_secs_f64());
    }
}
