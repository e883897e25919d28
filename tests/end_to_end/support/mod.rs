//! What the tests share.

pub mod bindings;
pub mod database;
pub mod flow;
pub mod run;
pub mod server;

use libtest_mimic::Trial;

use self::database::Database;
use self::server::{Engine, Server};

/// Registers tests that take a [`Database`], to run on every server of the engines listed.
macro_rules! on_servers {
    ($engines:expr, [$($test:ident),+ $(,)?]) => {
        [$($crate::support::on_servers(&name_of!($test), &$engines, |_| true, $test)),+]
            .into_iter().flatten().collect::<Vec<_>>()
    };
}

/// Registers tests that need no server.
macro_rules! offline {
    ($($test:ident),+ $(,)?) => {
        vec![$(libtest_mimic::Trial::test(name_of!($test), || { $test(); Ok(()) })),+]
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
            let trial = Trial::test(format!("{name}@{}", server.label()), move || {
                test(&Database::create(server, &test_name));
                Ok(())
            });
            trials.push(trial.with_ignored_flag(!suits(server)));
        }
        if engine.servers().is_empty() {
            trials.push(skipped(format!("{name}@{}", engine.name()), engine.variable()));
        }
    }
    trials
}

/// A test that shows as skipped, and fails if it is forced to run.
pub fn skipped(name: String, variable: &'static str) -> Trial {
    Trial::test(name, move || Err(format!("set {variable}").into())).with_ignored_flag(true)
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
