//! What decides the order of a key's values, besides the types of its columns.

use serde::{Deserialize, Serialize};

use crate::backend::ColumnDefinition;

/// Each list has an entry for each part of the key, or none at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Order {
    pub collations: Vec<String>,
    /// The labels of enums. Bookmarks from before this field existed do not have it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<Vec<String>>,
}

impl Order {
    pub fn of(key: &[&ColumnDefinition], has_text: bool) -> Self {
        let mut order = Self::default();
        if has_text {
            order.collations = key.iter().map(|part| part.collation.clone()).collect();
        }
        if key.iter().any(|part| !part.labels.is_empty()) {
            order.labels = key.iter().map(|part| part.labels.clone()).collect();
        }
        order
    }

    /// Says what has changed, if a position taken in this order is wrong in the `current` one.
    pub fn change_to(&self, current: &Self) -> Option<&'static str> {
        let mut collations = self.collations.iter().zip(&current.collations);
        let mut labels = self.labels.iter().zip(&current.labels);
        if collations.any(|(before, now)| before != now) {
            Some("its key's collation has changed")
        } else if labels.any(|(before, now)| !keeps_order(before, now)) {
            Some("the labels of an enum in its key have changed")
        } else {
            None
        }
    }
}

/// A label that was added, even between two others, moves no row.
fn keeps_order(before: &[String], now: &[String]) -> bool {
    let mut now = now.iter();
    before.iter().all(|label| now.any(|other| other == label))
}
