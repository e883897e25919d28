//! The database that a command works on. A URL, a file and flags all become one endpoint
//! configuration, so they are checked alike.

mod args;
pub mod config_file;
mod coverage;
mod filter_flags;
mod naming;
mod password;
mod row_flags;
mod rule_flags;
pub mod saved;
mod sops;
mod subject;

pub use args::{Connected, SourceArgs, SourceOptions, at_the_command_line};
pub use naming::names_a_database;
pub use row_flags::RowFlags;
pub use subject::{SubjectArgs, check_baseline};
