//! The steps of a scan that were read ahead, and have yet to be handed on.

use std::sync::Arc;

use discovery_core::backend::ScratchFile;

use crate::{Alteration, Bookmark, KeyRange, Step, Stretch};

#[derive(Default)]
pub(super) struct Backlog {
    steps: Vec<Kept>,
    /// Those of the rows, one after another.
    documents: Vec<u8>,
    /// Large rows count as if they were in memory, since each keeps a file open.
    bytes_on_disk: u64,
}

enum Kept {
    /// With the length of its document.
    Row(usize, Box<[Alteration]>),
    LargeRow(Arc<ScratchFile>),
    Progress(Option<Box<Bookmark>>),
    Overflow(Box<Stretch>),
    Range(Box<KeyRange>),
    Unchanged(Box<[usize]>),
    Failure(anyhow::Error),
}

impl Backlog {
    pub fn with_capacity(bytes: u64) -> Self {
        Self { documents: Vec::with_capacity(bytes.try_into().unwrap_or(0)), ..Self::default() }
    }

    pub fn keep(&mut self, step: Step<'_>) {
        self.steps.push(match step {
            Step::Row(document, alterations) => {
                self.documents.extend_from_slice(document);
                Kept::Row(document.len(), alterations.into())
            }
            Step::LargeRow(document) => {
                self.bytes_on_disk += document.size();
                Kept::LargeRow(document.clone())
            }
            Step::Progress(bookmark) => Kept::Progress(bookmark.cloned().map(Box::new)),
            Step::Overflow(stretch) => Kept::Overflow(stretch.clone().into()),
            Step::Range(range) => Kept::Range(range.clone().into()),
            Step::Unchanged(indexes) => Kept::Unchanged(indexes.into()),
        });
    }

    pub fn bytes(&self) -> u64 {
        (self.documents.len() + self.steps.len() * size_of::<Kept>()) as u64 + self.bytes_on_disk
    }

    pub fn append(&mut self, mut later: Self) {
        self.steps.append(&mut later.steps);
        self.bytes_on_disk += later.bytes_on_disk;
        // The later one is often far longer, and so is not the one to copy.
        later.documents.splice(..0, self.documents.drain(..));
        self.documents = later.documents;
    }

    pub fn fail(&mut self, error: anyhow::Error) {
        self.steps.push(Kept::Failure(error));
    }

    pub fn replay(
        self,
        mut take: impl FnMut(Step<'_>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let mut documents = &self.documents[..];
        self.steps.into_iter().try_for_each(|kept| match kept {
            Kept::Row(length, alterations) => {
                take(Step::Row(documents.split_off(..length).unwrap_or_default(), &alterations))
            }
            Kept::LargeRow(document) => take(Step::LargeRow(&document)),
            Kept::Progress(bookmark) => take(Step::Progress(bookmark.as_deref())),
            Kept::Overflow(stretch) => take(Step::Overflow(&stretch)),
            Kept::Range(range) => take(Step::Range(&range)),
            Kept::Unchanged(indexes) => take(Step::Unchanged(&indexes)),
            Kept::Failure(error) => Err(error),
        })
    }
}
