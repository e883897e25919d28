//! The query for one page. After the columns, it selects each part of the key once more, in a
//! form that the server reads back exactly, and then the doubts about the key's values.

use anyhow::bail;
use discovery_core::TableName;
use discovery_core::backend::{Condition, Page, after_key};
use itertools::Itertools;

use super::expressions::Expressions;
use super::text_order::TextOrder;
use crate::targeting::{identifier, text_literal};

pub(super) fn table(name: &TableName) -> String {
    format!("{}.{}", identifier(&name.schema), identifier(&name.table))
}

fn condition(condition: &Condition<'_>, is_local: bool, zone: &str) -> anyhow::Result<String> {
    let reference = |column| Expressions::of_column(column, is_local).reference();
    Ok(match condition {
        Condition::From(threshold) => {
            let cursor = Expressions::of_threshold(threshold, is_local);
            cursor.check(&threshold.value)?;
            let from = cursor.compare(threshold.operator, &threshold.value);
            if threshold.or_null {
                format!("({from} OR {} <=> NULL)", cursor.reference())
            } else {
                from
            }
        }
        // `IS NULL` can also hold for a date of zero.
        Condition::Null(column) => format!("{} <=> NULL", reference(column)),
        Condition::Past(column) if column.ty.base == "timestamp" => {
            format!("{} <= NOW(6)", reference(column))
        }
        Condition::Past(column) if column.ty.sql.is_moment() => format!(
            "{} <= COALESCE(CONVERT_TZ(UTC_TIMESTAMP(6), '+00:00', {}), UTC_TIMESTAMP(6))",
            reference(column),
            text_literal(zone)
        ),
        Condition::Past(column) => format!("{} IS NOT NULL", reference(column)),
        Condition::WrittenSince(_) => bail!("MySQL has no hidden cursor"),
    })
}

pub(super) struct Query {
    /// All that follows `SELECT`.
    body: String,
    /// The columns that have a doubt, as indexes into the page's.
    pub doubted: Vec<usize>,
}

impl Query {
    /// `is_local` says that the session's time zone is not UTC. `zone` is that of `datetime` values.
    pub fn new(
        page: &Page<'_>,
        is_local: bool,
        zone: &str,
        order: &TextOrder,
    ) -> anyhow::Result<Self> {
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
        let mut conditions = Vec::new();
        if !page.after.is_empty() {
            key.iter().zip(&page.after).try_for_each(|(part, value)| part.check(value))?;
            let compare = |at: usize, operator: &str| key[at].compare(operator, &page.after[at]);
            conditions.push(after_key(key.len(), compare));
        }
        conditions
            .extend(page.condition.as_ref().map(|it| condition(it, is_local, zone)).transpose()?);
        if !conditions.is_empty() {
            clauses.push(format!("WHERE {}", conditions.join(" AND ")));
        }
        if !key.is_empty() {
            clauses.push(format!("ORDER BY {}", key.iter().map(Expressions::sorted).format(", ")));
            clauses.extend(page.is_descending.then(|| "DESC".into()));
        }
        clauses.push(format!("LIMIT {}, {}", page.skip, page.limit.unwrap_or(u64::MAX >> 2)));
        Ok(Self { body: clauses.join(" "), doubted })
    }

    /// Two statements: one for the rows, and one for their warnings.
    pub fn text(&self, sort_buffer: Option<u64>) -> String {
        let hint = sort_buffer.map(|bytes| format!("/*+ SET_VAR(sort_buffer_size = {bytes}) */ "));
        format!("SELECT {}{}; SHOW WARNINGS", hint.unwrap_or_default(), self.body)
    }
}
