//! The query for one page. After the columns, it selects each part of the key once more, in a
//! form that the server reads back exactly, and then the doubts about the key's values.

use discovery_core::TableName;
use discovery_core::backend::{Page, after_key};
use itertools::Itertools;

use super::expressions::Expressions;
use super::text_order::TextOrder;
use crate::targeting::identifier;

pub(super) fn table(name: &TableName) -> String {
    format!("{}.{}", identifier(&name.schema), identifier(&name.table))
}

pub(super) struct Query {
    /// All that follows `SELECT`.
    body: String,
    /// The columns that have a doubt, as indexes into the page's.
    pub doubted: Vec<usize>,
}

impl Query {
    /// `is_local` says that the session's time zone is not UTC.
    pub fn new(page: &Page<'_>, is_local: bool, order: &TextOrder) -> anyhow::Result<Self> {
        let key = Expressions::of_key(page, is_local, matches!(order, TextOrder::Bytes));
        let doubts = page.key.iter().zip(&key).filter_map(|(&at, part)| Some((at, part.doubt()?)));
        let (doubted, doubts): (Vec<usize>, Vec<String>) = doubts.unzip();

        let selected =
            page.columns.iter().map(|column| Expressions::of_column(column, is_local).value());
        let selected = selected.chain(key.iter().map(Expressions::position)).chain(doubts);
        let mut clauses = vec![format!(
            "{} FROM {} AS t",
            selected.pad_using(1, |_| "NULL".into()).format(", "),
            table(page.table)
        )];
        if let TextOrder::Index(name) = order {
            clauses.push(format!("FORCE INDEX ({})", identifier(name)));
        }
        if !page.after.is_empty() {
            key.iter().zip(page.after).try_for_each(|(part, value)| part.check(value))?;
            let compare = |at: usize, operator: &str| key[at].compare(operator, &page.after[at]);
            clauses.push(format!("WHERE {}", after_key(key.len(), compare)));
        }
        if !key.is_empty() {
            clauses.push(format!("ORDER BY {}", key.iter().map(Expressions::sorted).format(", ")));
        }
        clauses.push(format!("LIMIT {}, {}", page.skip, page.limit.unwrap_or(u64::MAX >> 2)));
        Ok(Self { body: clauses.join(" "), doubted })
    }

    /// The statement, its warnings, and the end of its transaction, whatever the server's `completion_type`.
    pub fn text(&self, sort_buffer: Option<u64>) -> String {
        let hint = sort_buffer.map(|bytes| format!("/*+ SET_VAR(sort_buffer_size = {bytes}) */ "));
        format!(
            "SELECT {}{}; SHOW WARNINGS; COMMIT AND NO CHAIN NO RELEASE",
            hint.unwrap_or_default(),
            self.body
        )
    }
}
