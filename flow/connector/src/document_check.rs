//! Makes each of a table's documents one that Flow takes, or says which column prevents that.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use anyhow::anyhow;
use flow_binding::Binding;
use row_reader::json::mend;
use serde_json::value::RawValue;
use tracing::warn;

const MAX_MESSAGE_MIB: usize = 64;
/// Leaves room for the message around the document, and for the id that Flow adds to it.
const MAX_DOCUMENT_BYTES: usize = (MAX_MESSAGE_MIB << 20) - 1024;

pub(crate) struct DocumentCheck<'b> {
    binding: &'b Binding,
    /// Only such columns hold JSON that we did not write.
    has_untyped: bool,
    /// The columns that the user has been told of.
    mended: HashSet<&'b str>,
}

impl<'b> DocumentCheck<'b> {
    pub fn new(binding: &'b Binding) -> Self {
        let has_untyped = binding.table().columns().any(|(_, column)| column.ty.sql.is_untyped());
        Self { binding, has_untyped, mended: HashSet::new() }
    }

    pub fn admit<'d>(&mut self, original: &'d [u8]) -> anyhow::Result<Cow<'d, [u8]>> {
        let document = if self.has_untyped { mend(original) } else { original.into() };
        if document.len() > MAX_DOCUMENT_BYTES {
            return Err(self.too_large(&document));
        }
        if let Cow::Owned(document) = &document {
            self.warn_of_changes(original, document);
        }
        Ok(document)
    }

    fn warn_of_changes(&mut self, original: &[u8], document: &[u8]) {
        for ((column, old), (_, new)) in
            self.values(original).into_iter().zip(self.values(document))
        {
            if old != new && self.mended.insert(column) {
                warn!(
                    "the column {column:?} of {} holds JSON that Flow would refuse, so it is mended: a \
                     number that is too large or nesting that is too deep becomes a string, and half \
                     of a surrogate pair becomes U+FFFD",
                    self.binding.name()
                );
            }
        }
    }

    fn too_large(&self, document: &[u8]) -> anyhow::Error {
        let largest = self.values(document).into_iter().max_by_key(|(_, value)| value.len());
        let (column, value) = largest.unwrap_or_default();
        anyhow!(
            "a row is too large for the {MAX_MESSAGE_MIB} MiB that Flow takes in one message, with {} MiB \
             in its column {column:?}; shorten that value, or add the column to exclude_column_patterns",
            value.len().div_ceil(1 << 20)
        )
    }

    /// The name of each column in a document, with the text of its value.
    fn values<'d>(&self, document: &'d [u8]) -> Vec<(&'b str, &'d str)> {
        let members = |json: &'d [u8]| -> HashMap<String, &'d RawValue> {
            serde_json::from_slice(json).unwrap_or_default()
        };
        let (binding, root) = (self.binding, members(document));
        let value = |index| {
            let location = binding.location(index);
            let (first, rest) = location.names().split_first()?;
            let inner = |outer: &'d RawValue, name| members(outer.get().as_bytes()).remove(name);
            rest.iter().try_fold(*root.get(first)?, inner).map(RawValue::get)
        };
        let columns = binding.table().readable_columns();
        columns.filter_map(|(index, column)| Some((column.name.as_str(), value(index)?))).collect()
    }
}
