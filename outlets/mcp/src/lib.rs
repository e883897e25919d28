//! An MCP server that answers an assistant's questions about a schema. It reads no row, and runs none
//! of its caller's SQL.
//!
//! ```text
//! standard input ─▶ protocol ─ Question ─▶ Cache ─ fresh? ─▶ Knowledge ─▶ lines ─▶ one page of them
//! ```
//!
//! The protocol runs on the worker thread, so a client is greeted while this one still reads the catalog.
//!
//! This crate is internal: only the binary's commands, settings and formats are stable.

mod answers;
mod bounds;
mod cache;
mod knowledge;
mod origin;
mod page;
mod protocol;
mod tools;

use tokio::sync::mpsc;

use self::cache::Cache;
pub use self::origin::Origin;

/// Returns when the client closes standard input.
pub async fn serve(origin: Origin) -> anyhow::Result<()> {
    let (sender, mut calls) = mpsc::unbounded_channel::<protocol::Call>();
    let service = tokio::spawn(protocol::serve(sender));
    let answer_all = async {
        let mut cache = Cache::new(origin);
        loop {
            tokio::select! {
                Some((question, reply)) = calls.recv() => {
                    // The client may have cancelled the call.
                    let _ = reply.send(cache.answer(&question).await);
                }
                check = cache.checked() => cache.absorb_unasked(check).await,
            }
        }
    };
    tokio::select! {
        outcome = service => outcome?,
        never = answer_all => never,
    }
}
