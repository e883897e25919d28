//! Checked reads from a row of the text protocol. The driver's own getters panic on a mismatch.

use std::borrow::Cow;

use anyhow::Context;
use mysql_async::Value;

#[derive(Clone)]
pub(crate) struct Row(pub mysql_async::Row);

impl Row {
    /// Null reads as empty. Catalog text is often flagged as binary, and is not always valid.
    pub fn text(&self, index: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(index).unwrap_or_default())
    }

    pub fn bytes(&self, index: usize) -> Option<&[u8]> {
        match self.0.as_ref(index)? {
            Value::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub fn optional_text(&self, index: usize) -> Option<String> {
        Some(self.text(index)).filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    /// The columns from this one on that have a value, with their names.
    pub fn named(&self, first: usize) -> impl Iterator<Item = (String, String)> {
        let columns = self.0.columns_ref().iter().enumerate().skip(first);
        columns.filter_map(|(index, column)| {
            Some((column.name_str().into(), self.optional_text(index)?))
        })
    }

    pub fn number(&self, index: usize) -> anyhow::Result<u32> {
        self.text(index).parse().context("the catalog has text where a number belongs")
    }

    pub fn flag(&self, index: usize) -> bool {
        self.text(index) == "1"
    }
}
