//! One module for each command, with its arguments.

pub mod completions;
pub mod connector;
pub mod describe;
pub mod diff;
pub mod discover;
pub mod infer;
pub mod migrate;
pub mod read;
pub mod sync;
pub mod tables;
pub mod verify;
