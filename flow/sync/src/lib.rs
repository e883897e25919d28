//! The `sync` job, which keeps a Flow catalog's files in step with its databases.
//!
//! ```text
//! Job ─ loads ─▶ Catalog ─ is indexed by ─▶ Model ─┐
//!  └── discovers each capture's database ─▶ Found ─┴─▶ Plan ─▶ edits and Events ─▶ Journal
//! ```
//!
//! A [`Job`] holds the lock and the schedule. [`Job::prepare`] decides a run without writing
//! anything, and [`Job::commit`] writes it and returns a [`Report`] of [`Event`]s. The program that
//! runs the job is its [`Host`], and provides the engines.
//!
//! | Folder | Job |
//! |---|---|
//! | `catalog` | The files, the entities in them, and edits to those |
//! | `plan` | Every decision, as pure functions from a catalog and discoveries to edits |
//! | `job` | Connecting, inference, the schedule and the commit |
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod catalog;
mod event;
mod job;
mod plan;

pub use event::{Action, Event, Report};
pub use job::{ConfigSource, Host, Job, Options};
