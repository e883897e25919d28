//! Tells one database from another, for whatever is saved between runs.

use anyhow::ensure;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

const MARK_BYTES: usize = 6;

/// It has no address, since a replica or a proxy leads to the same database. Users store it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatabaseId {
    /// `None` for a connection to a whole server.
    pub name: Option<String>,
    /// Hashes of the server's own identifiers. A replica shares at least one with its primary.
    /// Empty where the server has none to tell.
    marks: Vec<String>,
}

impl DatabaseId {
    pub fn new(name: Option<String>, marks: impl IntoIterator<Item = String>) -> Self {
        let hash =
            |mark| format!("{:02x}", Sha256::digest(mark).iter().take(MARK_BYTES).format(""));
        Self { name, marks: marks.into_iter().map(hash).sorted().dedup().collect() }
    }

    /// From a saved position's `database` field. Without one, it fits any database.
    pub fn of_position(position: &Value) -> Self {
        Self::deserialize(&position["database"]).unwrap_or_default()
    }

    /// Fails if this is known to be another database than the `saved` one.
    pub fn check(&self, saved: &Self) -> anyhow::Result<()> {
        if let Some((now, then)) = self.name.as_ref().zip(saved.name.as_ref()) {
            ensure!(now == then, "it was saved for the database {then:?}, and this is {now:?}");
        }
        ensure!(
            self.marks.is_empty() || saved.marks.is_empty() || self.shares_a_mark_with(saved),
            "it was saved for a database on another server, or one that was dropped and made again"
        );
        Ok(())
    }

    pub fn is_named_unlike(&self, other: &Self) -> bool {
        self.name.as_ref().zip(other.name.as_ref()).is_some_and(|(a, b)| a != b)
    }

    pub fn shares_a_mark_with(&self, other: &Self) -> bool {
        self.marks.iter().any(|mark| other.marks.contains(mark))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_both_know_can_differ() {
        let id = |name: Option<&str>, marks: &str| {
            DatabaseId::new(name.map(Into::into), marks.split_whitespace().map(Into::into))
        };
        let saved = id(Some("shop"), "primary");
        for (now, differs) in [
            (id(Some("shop"), "replica primary"), false),
            (id(Some("shop"), ""), false),
            (id(None, "primary"), false),
            (id(Some("shop"), "other"), true),
            (id(Some("copy"), "primary"), true),
        ] {
            assert_eq!(now.check(&saved).is_err(), differs, "{now:?}");
        }
    }
}
