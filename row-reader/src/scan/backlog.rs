//! The steps of a scan that were read ahead, and have yet to be handed on.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::ensure;
use discovery_core::backend::PAGE_BYTES;

use crate::{Alteration, Bookmark, KeyRange, Step};

#[derive(Default)]
pub(super) struct Backlog(Vec<Kept>);

enum Kept {
    Row(Box<[u8]>, Box<[Alteration]>),
    Progress(Option<Box<Bookmark>>),
    Range(Box<KeyRange>),
    Unchanged(Box<[usize]>),
    Failure(anyhow::Error),
}

impl Backlog {
    /// `bytes` counts the rows of all the tables.
    pub fn keep(&mut self, step: Step<'_>, bytes: &AtomicU64) -> anyhow::Result<()> {
        self.0.push(match step {
            Step::Row(document, alterations) => {
                let length = document.len() as u64;
                let total = bytes.fetch_add(length, Ordering::Relaxed) + length;
                ensure!(total <= PAGE_BYTES, "their rows are too large to keep in memory");
                Kept::Row(document.into(), alterations.into())
            }
            Step::Progress(bookmark) => Kept::Progress(bookmark.cloned().map(Box::new)),
            Step::Range(range) => Kept::Range(range.clone().into()),
            Step::Unchanged(indexes) => Kept::Unchanged(indexes.into()),
        });
        Ok(())
    }

    /// Adds the steps of a query, and its failure if it had one.
    pub fn append(&mut self, steps: Self, outcome: anyhow::Result<()>) {
        self.0.extend(steps.0.into_iter().chain(outcome.err().map(Kept::Failure)));
    }

    pub fn replay(
        self,
        mut take: impl FnMut(Step<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        self.0.into_iter().try_for_each(|kept| match kept {
            Kept::Row(document, alterations) => take(Step::Row(&document, &alterations)),
            Kept::Progress(bookmark) => take(Step::Progress(bookmark.as_deref())),
            Kept::Range(range) => take(Step::Range(&range)),
            Kept::Unchanged(indexes) => take(Step::Unchanged(&indexes)),
            Kept::Failure(error) => Err(error),
        })
    }
}
