//! Tests of the pipeline and the row reader, most of them seeded, over databases held in memory.

#![cfg(test)]

mod anchoring;
mod chunking;
mod fake;
mod globs;
mod layouts;
mod model;
mod naming;
mod precedence;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, so that a failure can always be repeated.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0x5EED), failure_persistence: None, ..Config::default() }
}
