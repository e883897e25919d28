//! Chooses the order of the text in a page's key.
//!
//! Only a whole index keeps to a collation. The server's own sort pads values in other ways than
//! its comparisons do, and an index on a prefix admits values that are equal in full, such as `ßa`
//! and `ssa`. Either would lose rows between two pages.

use discovery_core::backend::Page;
use itertools::Itertools;

use super::expressions::{BY_BYTES, Expressions, may_sort_by_bytes};
use crate::row::Row;

pub(super) enum TextOrder {
    /// The order of the columns' collations, which the named index gives.
    Index(String),
    Bytes,
    /// The key has no such text, or its read has already begun in the order of the collations.
    ServersChoice,
}

impl TextOrder {
    /// Takes the answer to `index_parts.sql`. A read keeps the order that it began in.
    pub fn choose(page: &Page<'_>, index_parts: &[Row]) -> Self {
        if !page.key_columns().any(may_sort_by_bytes) {
            return Self::ServersChoice;
        }
        let began_by_bytes = page.after.iter().any(|part| part.starts_with(BY_BYTES));
        match index_in_order(page, index_parts) {
            _ if began_by_bytes => Self::Bytes,
            Some(index) => Self::Index(index),
            None if page.after.is_empty() => Self::Bytes,
            None => Self::ServersChoice,
        }
    }
}

fn index_in_order(page: &Page<'_>, parts: &[Row]) -> Option<String> {
    if !Expressions::of_key(page, false, false).iter().all(Expressions::sorts_as_indexed) {
        return None;
    }
    let is_in_order = |parts: &[&Row]| {
        let leading = parts.iter().sorted_by_key(|part| part.number(3).ok()).take(page.key.len());
        let key = page.key_columns().map(|column| &*column.name);
        leading.clone().map(|part| part.text(4)).eq(key)
            && leading.clone().map(|part| part.text(5)).all_equal()
            && leading.clone().all(|part| part.flag(6))
    };
    let indexes =
        parts.iter().filter(|part| part.flag(7)).into_group_map_by(|part| part.text(2)).into_iter();
    indexes.filter(|(_, parts)| is_in_order(parts)).map(|(name, _)| name.into()).min()
}
