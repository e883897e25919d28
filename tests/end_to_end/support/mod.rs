//! What the tests share.

pub mod admin;
pub mod bindings;
pub mod capture;
pub mod certificates;
pub mod database;
pub mod dump;
pub mod flow;
pub mod own_server;
pub mod process;
pub mod proxy;
pub mod reading;
pub mod run;
pub mod samples;
pub mod server;
pub mod tap;
pub mod timing;
pub mod tools;
mod versions;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use libtest_mimic::Trial;
use serde_json::Value;

use self::database::Database;
use self::server::{Engine, Server};
use self::timing::timed;
pub use self::versions::{on_one_version, on_three_versions, on_two_versions};

/// Registers tests that take a [`Database`], to run on every server of the engines listed.
macro_rules! on_servers {
    ($engines:expr, [$($test:ident),+ $(,)?]) => {
        itertools::concat([$($crate::support::on_servers(&name_of!($test), &$engines, |_| true, $test)),+])
    };
}

/// Registers tests that need a PostgreSQL, but whose subject does not depend on its version.
macro_rules! on_any_postgres {
    ($($test:ident),+ $(,)?) => {
        vec![$(on_servers!([$crate::support::server::Engine::Postgres], [$test]).remove(0)),+]
    };
}

/// Registers tests that need no server.
macro_rules! offline {
    ($($test:ident),+ $(,)?) => {
        vec![$($crate::support::timing::timed(name_of!($test), $test)),+]
    };
}

/// Registers tests that start their own server, to run on every installation of the engines listed.
macro_rules! on_own_servers {
    ($engines:expr, [$($test:ident),+ $(,)?]) => {
        itertools::concat([$($crate::support::own_server::trials(&name_of!($test), &$engines, $test)),+])
    };
}

/// Registers tests that start a stand-in for SQL Server.
macro_rules! on_stand_in {
    ($($test:ident),+ $(,)?) => {
        vec![$($crate::sqlserver::stand_in::trial(&name_of!($test), $test)),+]
    };
}

macro_rules! name_of {
    ($test:ident) => {
        format!("{}::{}", module_path!().trim_start_matches("end_to_end::"), stringify!($test))
    };
}

/// One trial for each server, in a database of its own. A server that does not suit the test, and
/// an engine without servers, each give a skipped one.
pub fn on_servers(
    name: &str,
    engines: &[Engine],
    suits: impl Fn(&Server) -> bool,
    test: impl Fn(&Database) + Clone + Send + 'static,
) -> Vec<Trial> {
    let mut trials = Vec::new();
    for &engine in engines {
        for server in engine.servers() {
            let (test, test_name) = (test.clone(), name.to_owned());
            let trial = timed(format!("{name}@{}", server.label()), move || {
                test(&Database::create(server, &test_name));
            });
            trials.push(trial.with_ignored_flag(!suits(server)));
        }
        if engine.servers().is_empty() {
            trials.push(skipped(format!("{name}@{}", engine.name()), engine.variable()));
        }
    }
    trials
}

/// Marks trials as skipped unless the condition holds.
pub fn only_if(is_possible: bool, trials: Vec<Trial>) -> Vec<Trial> {
    let mark = |trial: Trial| {
        let is_skipped = trial.has_ignored_flag() || !is_possible;
        trial.with_ignored_flag(is_skipped)
    };
    trials.into_iter().map(mark).collect()
}

/// Whether this is a run of `scripts/test --all`, in which nothing may be skipped for want of a tool.
pub fn is_complete_run() -> bool {
    std::env::var_os("TEST_ALL").is_some()
}

/// A test that shows as skipped, and fails if it is forced to run.
pub fn skipped(name: String, variable: &'static str) -> Trial {
    Trial::test(name, move || Err(format!("set {variable}").into())).with_ignored_flag(true)
}

pub fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("TEST_SEEDS").unwrap_or("1..2".into());
    let (first, end) = seeds.split_once("..").expect("TEST_SEEDS is a range, such as 1..100");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Lays the fields of one object over those of another.
pub fn overlay(mut object: Value, extra: Value) -> Value {
    let Value::Object(extra) = extra else { panic!("{extra} is not an object") };
    object.as_object_mut().unwrap().extend(extra);
    object
}

/// The text of each file, by its path within the folder.
pub fn files_under(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inner = files_under(&entry.path()).into_iter();
            files.extend(inner.map(|(path, text)| (format!("{name}/{path}"), text)));
        } else {
            files.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    files
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
