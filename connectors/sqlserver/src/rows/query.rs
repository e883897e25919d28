//! The queries for one page.
//!
//! SQL Server has no `(a, b) > (x, y)`. Spelt out with `OR`, the condition may scan the index and
//! not seek it, if a value in it needs converting. So the rows after a key are read as ranges that
//! can each be sought: first `a = x AND b > y`, and then, if the page is not yet full, `a > x`.

use anyhow::{Context, bail};
use discovery_core::backend::{Condition, Fingerprints, Page, Threshold, after_key};
use discovery_core::{Column, SqlType};
use itertools::Itertools;
use tiberius::Query;

use super::selection::{Selection, reference};
use crate::quote;
use crate::type_map::family;

/// Each range is a start of the position. Its rows match all of that but the last part, and exceed
/// the last part. So the longest range, which is the last here, has the first rows.
pub(super) fn ranges<'p>(page: &'p Page<'_>) -> Vec<&'p [String]> {
    let after = &page.after;
    (after.len().min(1)..=after.len()).map(|parts| &after[..parts]).collect()
}

/// Statements that share a round trip, and so the numbering of their parameters.
#[derive(Default)]
pub(super) struct Selects {
    statements: Vec<String>,
    values: Vec<Value>,
}

enum Value {
    Text(String),
    Bytes(Vec<u8>),
    Count(i64),
}

impl Selects {
    pub fn add(
        &mut self,
        page: &Page<'_>,
        selection: &Selection<'_>,
        range: &[String],
        limit: Option<u64>,
    ) -> anyhow::Result<()> {
        let (key, conditions) = (page.key_columns().collect_vec(), self.conditions(page, range)?);
        // As a parameter, since each new text would cost the server a plan.
        let count = limit.map(i64::try_from).transpose()?.map(|it| self.bind(Value::Count(it)));
        let top = count.as_ref().filter(|_| page.skip == 0).map(|count| format!("TOP ({count}) "));
        let is_sum = page.fingerprints == Fingerprints::InPlaceOfRows;
        let selected = match selection.expressions.last() {
            Some(fingerprint) if is_sum => format!("CAST({fingerprint} AS decimal(38,0)) AS f"),
            Some(_) => selection.expressions.join(", "),
            None => "1".into(),
        };
        let mut clauses = vec![format!(
            "SELECT {}{selected} FROM {} AS t",
            top.unwrap_or_default(),
            page.source(
                quote::table(page.table),
                page.columns.iter().map(|it| quote::identifier(&it.name))
            )
        )];
        if !conditions.is_empty() {
            clauses.push(format!("WHERE {}", conditions.join(" AND ")));
        }
        if !key.is_empty() {
            clauses.push(format!("ORDER BY {}", key.iter().copied().map(reference).format(", ")));
            clauses.extend(page.is_descending.then(|| "DESC".into()));
        } else if page.skip > 0 {
            clauses.push(format!("ORDER BY (SELECT NULL) OFFSET {} ROWS", page.skip));
            clauses.extend(count.map(|count| format!("FETCH NEXT {count} ROWS ONLY")));
        }
        let rows = clauses.join(" ");
        self.statements.push(if is_sum {
            format!("SELECT SUM(f), SUM(CAST(1 AS bigint)) FROM ({rows}) AS t")
        } else {
            rows
        });
        Ok(())
    }

    pub fn finish(self) -> Query<'static> {
        let mut query = Query::new(self.statements.join(";\n"));
        for value in self.values {
            match value {
                Value::Text(text) => query.bind(text),
                Value::Bytes(bytes) => query.bind(bytes),
                Value::Count(count) => query.bind(count),
            }
        }
        query
    }

    fn conditions(&mut self, page: &Page<'_>, range: &[String]) -> anyhow::Result<Vec<String>> {
        let mut conditions = Vec::new();
        for (part, (column, value)) in page.key_columns().zip(range).enumerate() {
            let operator = if part + 1 == range.len() { ">" } else { "=" };
            let collation = page.collations.get(part).map(String::as_str);
            conditions.push(self.compare(column, operator, value, collation)?);
        }
        let mut bound = Vec::new();
        for (part, (column, value)) in page.key_columns().zip(&page.until).enumerate() {
            let collation = page.collations.get(part).map(String::as_str);
            bound.push((reference(column), self.bind_position(column, value, collation)?));
        }
        if !bound.is_empty() {
            let compare =
                |at: usize, operator: &str| format!("{} {operator} {}", bound[at].0, bound[at].1);
            conditions.push(format!("(NOT ({}))", after_key(bound.len(), compare)));
        }
        for condition in &page.conditions {
            conditions.push(self.condition(condition)?);
        }
        Ok(conditions)
    }

    fn condition(&mut self, condition: &Condition<'_>) -> anyhow::Result<String> {
        Ok(match condition {
            Condition::From(Threshold { column, collation, operator, value, or_blank }) => {
                let from = self.compare(column, operator, value, Some(collation))?;
                if *or_blank { format!("({from} OR {} IS NULL)", reference(column)) } else { from }
            }
            Condition::Blank(column) => format!("{} IS NULL", reference(column)),
            Condition::Past(column, time) => {
                let (ty, text) = match family(&column.ty) {
                    "datetimeoffset" => {
                        ("datetimeoffset", time.instant.strftime("%FT%T.%7f+00:00").to_string())
                    }
                    _ => ("datetime2", time.local.strftime("%FT%T.%7f").to_string()),
                };
                format!("{} <= CAST({} AS {ty})", reference(column), self.bind(Value::Text(text)))
            }
            Condition::Issued(column) => format!("{} IS NOT NULL", reference(column)),
            Condition::WrittenSince(_) => bail!("SQL Server has no hidden cursor"),
        })
    }

    fn compare(
        &mut self,
        column: &Column,
        operator: &str,
        position: &str,
        collation: Option<&str>,
    ) -> anyhow::Result<String> {
        let value = self.bind_position(column, position, collation)?;
        Ok(format!("{} {operator} {value}", reference(column)))
    }

    fn bind_position(
        &mut self,
        column: &Column,
        position: &str,
        collation: Option<&str>,
    ) -> anyhow::Result<String> {
        let parameter = self.bind(match column.ty.sql {
            SqlType::Binary { .. } => Value::Bytes(hex::decode(position).ok().context(
                "the saved position does not fit the table's key; start the table afresh",
            )?),
            _ => Value::Text(position.into()),
        });
        typed(parameter, column, collation)
    }

    /// Returns the parameter's name.
    fn bind(&mut self, value: Value) -> String {
        self.values.push(value);
        format!("@P{}", self.values.len())
    }
}

/// A parameter, in the column's own type. In another type, it might not compare as the column sorts.
fn typed(parameter: String, column: &Column, collation: Option<&str>) -> anyhow::Result<String> {
    Ok(match family(&column.ty) {
        "nchar" | "nvarchar" | "sysname" | "binary" | "varbinary" | "timestamp" | "rowversion" => {
            parameter
        }
        "char" | "varchar" => {
            // A collation's name cannot be quoted.
            let is_word = |name: &&str| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            let collation = collation.filter(is_word).with_context(|| {
                format!("the key column {:?} has changed; try again", column.name)
            })?;
            format!("CAST({parameter} COLLATE {collation} AS varchar(8000))")
        }
        _ => format!("CAST({parameter} AS {})", column.ty.base),
    })
}
