//! The part of `sql-discover` that is the same for every database engine and every host.
//!
//! ```text
//! list names ─▶ filter ─▶ fetch details, 100 tables a chunk ─▶ choose key ─▶ Table ─▶ an outlet
//! ```
//!
//! An [`Engine`] turns a configuration into a [`Source`]. A [`Session`] connects to that source and
//! yields a [`Table`] for each table that passes its [`Filter`](filter::Filter). An *outlet* is any
//! code that turns tables into a result, such as a report or a host's messages.
//!
//! ```no_run
//! use discovery_core::{Depth, Engine, Session};
//!
//! async fn print_keys(engine: &Engine, config: serde_json::Value) -> anyhow::Result<()> {
//!     let session = Session::new(engine.configure(config, &Default::default())?);
//!     let mut tables = session.discover(Depth::Details).await?;
//!     while let Some(table) = tables.next().await? {
//!         println!("{}: {:?}", table.name, table.key);
//!     }
//!     session.close().await;
//!     Ok(())
//! }
//! ```
//!
//! Each folder uses only the ones above it:
//!
//! | Folder | Job |
//! |---|---|
//! | `model` | Plain data: names, columns, keys, and the kinds of failure |
//! | [`settings`] | Checks a configuration against its JSON Schema |
//! | [`filter`] | Decides which tables and columns are wanted |
//! | [`backend`] | What each database engine must provide |
//! | `pipeline` | The session, and the steps in the diagram |
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

pub mod backend;
pub mod filter;
mod model;
mod pipeline;
pub mod settings;

pub use backend::{Engine, Source};
pub use model::*;
pub use pipeline::*;
