//! What a table's rules ask of its scan, and of the bookmarks that leave it.

use discovery_core::{AppliedRules, Column, FailureKind, Table, TableRule};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::Bookmark;
use crate::hashing::Hasher;

const FINGERPRINT_BYTES: usize = 8;

#[derive(Clone)]
pub(crate) struct Withholding<'t> {
    /// The condition that rows must meet, in SQL.
    pub filter: Option<String>,
    rules: &'t AppliedRules,
    hasher: Option<Hasher>,
    hashed: Vec<&'t Column>,
}

impl<'t> Withholding<'t> {
    pub fn of(table: &'t Table) -> Self {
        let hashing = table.rules.hashing.as_deref();
        let indexes = hashing.iter().flat_map(|it| &it.columns);
        Self {
            filter: table.rules.condition(),
            rules: &table.rules,
            hasher: hashing.map(|it| Hasher::new(&it.key)),
            hashed: indexes.map(|&index| &table.details.columns[index]).collect(),
        }
    }

    /// Changes with the condition, the hashed columns and the key. `None` if there are none.
    pub fn fingerprint(&self) -> Option<String> {
        let names = self.hashed.iter().map(|column| &column.name).join("\0");
        let filter = self.filter.as_deref().unwrap_or_default();
        match &self.hasher {
            Some(_) => Some(self.digest(&format!("rules\0{filter}\0{names}"))),
            None => self.filter.as_deref().map(|filter| self.digest(filter)),
        }
    }

    /// A condition can make the server quote any value of any row, as `to_tsquery(password)` does.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let with_conditions = self.rules.iter().filter(|rule| rule.condition.is_some());
        match &self.filter {
            Some(filter) if FailureKind::of(&error) == FailureKind::Refused => FailureKind::Refused.with_fix(
                format!(
                    "the server failed under the condition {filter} of {}, and its message could quote what is withheld",
                    with_conditions.map(TableRule::label).unique().format(" and ")
                ),
                "select from the table with that condition to see the cause, and then correct it",
            ),
            _ => error,
        }
    }

    /// Under the key if there is one, since it could otherwise be used to test guesses at a hashed value.
    pub fn digest(&self, text: &str) -> String {
        let digest = match &self.hasher {
            Some(hasher) => hasher.derive(text),
            None => Sha256::digest(text).into(),
        };
        hex::encode(&digest[..FINGERPRINT_BYTES])
    }

    /// The values of a key as they may be saved.
    pub fn seal_key(&self, key: &[String]) -> anyhow::Result<Vec<String>> {
        key.iter()
            .map(|value| self.hasher.as_ref().map_or(Ok(value.clone()), |it| it.encrypt(value)))
            .collect()
    }

    pub fn open_key(&self, key: &[String]) -> anyhow::Result<Vec<String>> {
        key.iter()
            .map(|value| self.hasher.as_ref().map_or(Ok(value.clone()), |it| it.decrypt(value)))
            .collect()
    }

    /// The bookmark as it may be saved.
    pub fn seal(&self, bookmark: &Bookmark) -> anyhow::Result<Bookmark> {
        self.convert(bookmark.clone(), Hasher::encrypt)
    }

    pub fn open(&self, saved: Bookmark) -> anyhow::Result<Bookmark> {
        self.convert(saved, Hasher::decrypt)
    }

    fn convert(
        &self,
        mut bookmark: Bookmark,
        convert: fn(&Hasher, &str) -> anyhow::Result<String>,
    ) -> anyhow::Result<Bookmark> {
        let is_hashed = |name: &str| self.hashed.iter().any(|column| column.name == name);
        if let Some(hasher) = self.hasher.as_ref().filter(|_| bookmark.sorting().any(is_hashed)) {
            for value in bookmark.values() {
                *value = convert(hasher, value)?;
            }
        }
        Ok(bookmark)
    }
}
