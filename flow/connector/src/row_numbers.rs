//! In a collection that is keyed by row number, a table that is read again overwrites its earlier
//! documents. If it has fewer rows now, the documents past its new end have to be deleted.

use serde::{Deserialize, Serialize};

/// The highest numbers that a binding has sent, for as long as its bookmark does not tell them.
#[derive(Deserialize, Serialize)]
pub(crate) struct Sent {
    /// One past the highest.
    pub rows: u64,
    /// That of the collection which has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub generation: Option<String>,
}

/// A state key without its backfill, which changes just when this record is needed.
pub(crate) fn key_of(state_key: &str) -> &str {
    let is_backfill = |(_, count): &(_, &str)| count.parse::<u32>().is_ok();
    state_key.rsplit_once(".v").filter(is_backfill).map_or(state_key, |(path, _)| path)
}

/// Follows the numbers of one binding's documents through a run.
pub(crate) struct RowNumbers {
    /// One past the highest that the collection may have.
    pub end: u64,
    /// The number of the next document, or a higher one.
    next: u64,
    /// Whether the state has a [`Sent`].
    pub is_recorded: bool,
}

impl RowNumbers {
    /// Takes the counts of rows in the state's [`Sent`] and in its bookmark.
    pub fn new(sent: Option<u64>, bookmarked: u64) -> Self {
        Self {
            end: sent.unwrap_or(0).max(bookmarked),
            next: bookmarked,
            is_recorded: sent.is_some(),
        }
    }

    pub fn count_row(&mut self) {
        self.next += 1;
    }

    /// Takes the count in a checkpoint's bookmark. Without one, the rows so far will be numbered again.
    pub fn checkpoint(&mut self, bookmarked: Option<u64>) {
        self.next = bookmarked.unwrap_or(self.next);
        self.end = self.end.max(self.next);
    }
}
