//! The job: lock and read the catalog, do the tasks that are due, write the result, and schedule more.

mod databases;
mod inference;
mod options;
mod positions;
mod round;
mod runner;
mod schedule;
mod sources;

pub use options::{ConfigSource, Host, Options};
pub use runner::Job;
