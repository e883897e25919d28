//! A table's name.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use caseless::Caseless;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

/// A table's exact name. Names order by the bytes of the schema, then of the table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    /// Shared between the tables of a schema, since every name is held in memory.
    pub schema: Arc<str>,
    pub table: Box<str>,
}

impl TableName {
    /// Parts of this end up in the names of users' collections and files, so it must never change.
    pub fn digest(&self) -> [u8; 32] {
        // UTF-8 never contains the separator.
        Sha256::digest([self.schema.as_bytes(), self.table.as_bytes()].join(&0xFF)).into()
    }

    pub fn new(schema: impl Into<Arc<str>>, table: impl Into<Box<str>>) -> Self {
        Self { schema: schema.into(), table: table.into() }
    }
}

/// Shows `schema.table`, quoting and escaping any part that could mislead a reader or a terminal.
impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn part(f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
            let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '$');
            if !name.is_empty() && name.chars().all(is_plain) {
                f.write_str(name)
            } else {
                write!(f, "{name:?}")
            }
        }
        part(f, &self.schema)?;
        f.write_str(".")?;
        part(f, &self.table)
    }
}

/// One form for all spellings of a name that differ only in case or in Unicode normalization.
pub fn fold_name(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return name.into();
    }
    name.nfd().default_case_fold().nfkc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_names_are_quoted_and_escaped() {
        assert_eq!(TableName::new("public", "заказ_1").to_string(), "public.заказ_1");
        assert_eq!(TableName::new("a.b", "\x1b[2J\n").to_string(), r#""a.b"."\u{1b}[2J\n""#);
    }
}
