//! One module for each command, with its arguments.

pub mod connector;
pub mod discover;
pub mod tables;
