//! The query for one page. After the columns, it selects each part of the key once more, in a
//! form that the server reads back exactly, then the doubts about the values, and any fingerprint.
//! A [slice](super::slicing) ends with its number, and with whether another follows.

use anyhow::bail;
use discovery_core::backend::{Condition, Fingerprints, Page, after_key};
use discovery_core::{Column, TableName};
use itertools::Itertools;

use super::expressions::Expressions;
use super::relation::Relation;
use super::slicing::{NUMBER, Slicing, Survey};
use super::text_order::TextOrder;
use crate::targeting::{identifier, qualified};

/// Takes the lock on a table's definition, and reads nothing.
pub(super) fn lock(table: &TableName) -> String {
    format!("SELECT NULL FROM {} LIMIT 0", qualified(table))
}

fn condition(condition: &Condition<'_>, is_local: bool) -> anyhow::Result<String> {
    let reference = |column: &Column| Expressions::of_column(column, is_local).reference();
    // `IS NULL` holds for a date of zero only in a column that refuses null.
    let is_blank = |column: &Column| match reference(column) {
        value if column.ty.sql.is_moment() => format!("({value} <=> NULL OR {value} = 0)"),
        value => format!("{value} <=> NULL"),
    };
    Ok(match condition {
        Condition::From(threshold) => {
            let cursor = Expressions::of_threshold(threshold, is_local);
            cursor.check(&threshold.value)?;
            let from = cursor.compare(threshold.operator, &threshold.value);
            match (threshold.or_blank, threshold.operator) {
                (true, _) => format!("({from} OR {})", is_blank(threshold.column)),
                (false, "<") => format!("{from} AND NOT ({})", is_blank(threshold.column)),
                (false, _) => from,
            }
        }
        Condition::Blank(column) => is_blank(column),
        Condition::Past(column, time) => {
            let time = match &*column.ty.base {
                "timestamp" => format!("FROM_UNIXTIME({})", time.instant.strftime("%s.%6f")),
                _ => format!("TIMESTAMP'{}'", time.local.strftime("%F %T.%6f")),
            };
            format!("{0} <= {time} AND {0} <> 0", reference(column))
        }
        Condition::Issued(column) => format!("{} IS NOT NULL", reference(column)),
        Condition::WrittenSince(_) => bail!("MySQL has no hidden cursor"),
    })
}

/// MySQL 9.6 has no MD5.
fn fingerprint(page: &Page<'_>, is_local: bool) -> String {
    let values =
        page.columns.iter().map(|it| Expressions::of_column(it, is_local).for_fingerprint());
    let values = values.pad_using(1, |_| "''".into()).format(", ");
    format!("CAST(CONV(LEFT(SHA2(CONCAT_WS(',', {values}), 256), 15), 16, 10) AS UNSIGNED)")
}

pub(super) struct Query {
    /// The page's columns, and then the parts of its key.
    values: Vec<String>,
    /// The doubts, and then any fingerprint.
    verdicts: Vec<String>,
    source: String,
    conditions: Vec<String>,
    order: Vec<String>,
    skip: u64,
    limit: Option<u64>,
    is_sum: bool,
    /// The columns that have a doubt, as indexes into the page's.
    pub doubted: Vec<usize>,
}

impl Query {
    pub fn new(page: &Page<'_>, relation: &Relation) -> anyhow::Result<Self> {
        let (is_local, order) = (relation.is_local, TextOrder::choose(page, &relation.index_parts));
        let key = Expressions::of_key(page, is_local, matches!(order, TextOrder::Bytes));
        let doubts = page.key.iter().zip(&key).filter_map(|(&at, part)| Some((at, part.doubt()?)));
        let others = page.columns.iter().enumerate().filter(|(at, _)| !page.key.contains(at));
        let losses = others.filter_map(|(at, column)| {
            let collation = &relation.definition.columns[&column.name].collation;
            Some((at, Expressions::of_column(column, is_local).loses_characters(collation)?))
        });
        let (doubted, doubts): (Vec<usize>, Vec<String>) = doubts.chain(losses).unzip();

        let values =
            page.columns.iter().map(|column| Expressions::of_column(column, is_local).value());
        let values = values.chain(key.iter().map(Expressions::position)).collect();
        let fingerprint =
            (page.fingerprints != Fingerprints::None).then(|| fingerprint(page, is_local));
        let hint = match &order {
            TextOrder::Index(name) => format!(" FORCE INDEX ({})", identifier(name)),
            _ => String::new(),
        };
        // The hint follows the table's alias, if it has one.
        let (inner, outer) = if page.filter.is_some() { (&*hint, "") } else { ("", &*hint) };
        let names = page.columns.iter().map(|column| identifier(&column.name));
        let mut table = qualified(page.table);
        if !page.partitions.is_empty() {
            let partitions = page.partitions.iter().map(|it| identifier(it));
            table = format!("{table} PARTITION ({})", partitions.format(", "));
        }
        let mut conditions = Vec::new();
        for (negation, bound) in [("", &page.after), ("NOT ", &page.until)] {
            if !bound.is_empty() {
                key.iter().zip(bound).try_for_each(|(part, value)| part.check(value))?;
                let compare = |at: usize, operator: &str| key[at].compare(operator, &bound[at]);
                let padding = key.get(1).and_then(|next| key[0].other_label(next, &bound[1]));
                let alternatives = [after_key(key.len(), compare)].into_iter().chain(padding);
                conditions.push(format!("{negation}({})", alternatives.format(" OR ")));
            }
        }
        for wanted in &page.conditions {
            conditions.push(condition(wanted, is_local)?);
        }
        let direction = if page.is_descending { " DESC" } else { "" };
        Ok(Self {
            values,
            verdicts: doubts.into_iter().chain(fingerprint).collect(),
            source: format!("{} AS t{outer}", page.source(table + inner, names)),
            conditions,
            order: key.iter().map(|part| part.sorted() + direction).collect(),
            skip: page.skip,
            limit: page.limit,
            is_sum: page.fingerprints == Fingerprints::InPlaceOfRows,
            doubted,
        })
    }

    pub fn rows(&self, sort_buffer: Option<u64>) -> String {
        let selected = match self.verdicts.last() {
            Some(fingerprint) if self.is_sum => {
                let each = self.clauses("", &self.order, 1);
                format!(
                    "COALESCE(SUM(f), 0), COUNT(*) FROM (SELECT {fingerprint} AS f {each}) AS t"
                )
            }
            _ => {
                let selected = self.values.iter().chain(&self.verdicts).map(String::as_str);
                let selected = selected.pad_using(1, |_| "NULL").format(", ");
                format!("{selected} {}", self.clauses("", &self.order, 1))
            }
        };
        format!("SELECT {}{selected}", hint(sort_buffer))
    }

    pub fn lengths(&self, survey: &Survey, sort_buffer: Option<u64>) -> String {
        let order = if self.limit.is_some() { &self.order[..] } else { &[] };
        let (lengths, clauses) = (survey.lengths(&self.values), self.clauses("", order, 1));
        format!("SELECT {}{lengths} {clauses}", hint(sort_buffer))
    }

    pub fn slices(&self, slicing: &Slicing, sort_buffer: Option<u64>) -> String {
        let mut join = format!(" STRAIGHT_JOIN {}", slicing.numbers());
        let mut has_more = format!("{NUMBER} + 1 < {}", slicing.count);
        // The server counts slices, so rows can be counted only if each has all of them.
        if self.limit.is_none() && self.skip == 0 {
            join = format!("{join} ON {NUMBER} = 0 OR {}", slicing.reaches(NUMBER, &self.values));
            let next = format!("({NUMBER} + 1)");
            has_more = format!("{has_more} AND {}", slicing.reaches(&next, &self.values));
        }
        let mut selected = self.values.clone();
        slicing.cut(&mut selected);
        selected.extend(self.verdicts.iter().map(|it| format!("IF({NUMBER} = 0, {it}, NULL)")));
        selected.extend([NUMBER.into(), has_more]);
        let clauses = self.clauses(&join, &self.order, slicing.count);
        format!("SELECT {}{} {clauses}", hint(sort_buffer), selected.join(", "))
    }

    /// From `FROM` on. Each row comes so many `times`.
    fn clauses(&self, join: &str, order: &[String], times: u64) -> String {
        let mut clauses = vec![format!("FROM {}{join}", self.source)];
        if !self.conditions.is_empty() {
            clauses.push(format!("WHERE {}", self.conditions.join(" AND ")));
        }
        if !order.is_empty() {
            clauses.push(format!("ORDER BY {}", order.join(", ")));
        }
        let limit = self.limit.map_or(u64::MAX >> 2, |rows| rows * times);
        clauses.push(format!("LIMIT {}, {limit}", self.skip * times));
        clauses.join(" ")
    }
}

fn hint(sort_buffer: Option<u64>) -> String {
    let hint = |bytes| format!("/*+ SET_VAR(sort_buffer_size = {bytes}) */ ");
    sort_buffer.map(hint).unwrap_or_default()
}
