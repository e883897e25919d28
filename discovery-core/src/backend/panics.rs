//! A driver can panic on what a strange server sends. That must fail only the work that used it.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use anyhow::anyhow;
use futures::FutureExt;
use tracing::debug;

thread_local! {
    static LAST_PLACE: Cell<String> = const { Cell::new(String::new()) };
}

/// Replaces the standard report of a panic, whose message could quote a password or a row.
pub fn silence() {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        debug!("a task ended at {place}");
        LAST_PLACE.set(place);
    }));
}

/// Turns a panic into an error. The connection that the work used must not be used again.
pub fn contain<F: Future>(work: F) -> impl Future<Output = anyhow::Result<F::Output>> {
    AssertUnwindSafe(work).catch_unwind().map(|outcome| {
        outcome.map_err(|_| {
            anyhow!(
                "internal error at {}; check that this kind of server listens there, and report \
                 this if it does",
                LAST_PLACE.take()
            )
        })
    })
}
