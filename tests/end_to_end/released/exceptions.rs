//! The places in which this version departs from a release on purpose.

use serde_json::Value;

const CHANGELOG: &str = include_str!("../../../CHANGELOG.md");

struct Exception {
    /// The heading of its upgrade step in the changelog.
    step: &'static str,
    recording: &'static str,
    /// Turns what a release wrote into what is expected now.
    change: fn(&mut Value),
}

const EXCEPTIONS: &[Exception] = &[];

pub fn trials() -> Vec<libtest_mimic::Trial> {
    offline![each_exception_has_an_upgrade_step]
}

pub fn apply(recording: &str, released: &mut Value) {
    for exception in EXCEPTIONS.iter().filter(|it| it.recording == recording) {
        (exception.change)(released);
    }
}

fn each_exception_has_an_upgrade_step() {
    for Exception { step, .. } in EXCEPTIONS {
        assert!(CHANGELOG.contains(&format!("\n### {step}\n")), "{step}");
    }
}
