//! The steps of a scan that were read ahead, and have yet to be handed on.

use crate::{Alteration, Bookmark, KeyRange, Step, Stretch};

#[derive(Default)]
pub(super) struct Backlog {
    steps: Vec<Kept>,
    /// Those of the rows, one after another.
    documents: Vec<u8>,
}

enum Kept {
    /// With the length of its document.
    Row(usize, Box<[Alteration]>),
    Progress(Option<Box<Bookmark>>),
    Overflow(Box<Stretch>),
    Range(Box<KeyRange>),
    Unchanged(Box<[usize]>),
    Failure(anyhow::Error),
}

impl Backlog {
    pub fn with_capacity(bytes: u64) -> Self {
        Self { steps: Vec::new(), documents: Vec::with_capacity(bytes.try_into().unwrap_or(0)) }
    }

    pub fn keep(&mut self, step: Step<'_>) {
        self.steps.push(match step {
            Step::Row(document, alterations) => {
                self.documents.extend_from_slice(document);
                Kept::Row(document.len(), alterations.into())
            }
            Step::Progress(bookmark) => Kept::Progress(bookmark.cloned().map(Box::new)),
            Step::Overflow(stretch) => Kept::Overflow(stretch.clone().into()),
            Step::Range(range) => Kept::Range(range.clone().into()),
            Step::Unchanged(indexes) => Kept::Unchanged(indexes.into()),
        });
    }

    pub fn bytes(&self) -> u64 {
        (self.documents.len() + self.steps.len() * size_of::<Kept>()) as u64
    }

    pub fn append(&mut self, mut later: Self) {
        self.steps.append(&mut later.steps);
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
            Kept::Progress(bookmark) => take(Step::Progress(bookmark.as_deref())),
            Kept::Overflow(stretch) => take(Step::Overflow(&stretch)),
            Kept::Range(range) => take(Step::Range(&range)),
            Kept::Unchanged(indexes) => take(Step::Unchanged(&indexes)),
            Kept::Failure(error) => Err(error),
        })
    }
}
