//! Keeps large rows out of memory. The driver holds each row whole, so the server has to cut them.
//!
//! A page first asks for the lengths of its values. If any row is large, the page is joined with a
//! list of numbers, and each row then comes once for each slice. That is still one statement, so a
//! write since the lengths were taken can cost memory, but cannot change the result.

use discovery_core::backend::{LARGE_ROW_BYTES, Page};
use discovery_core::{Column, Length, SqlType};
use itertools::Itertools;

use super::conditions;
use super::relation::Relation;
use crate::dialect::Dialect;
use crate::row::Row;
use crate::type_map::SPATIAL;

/// Short values are not worth cutting.
const LEAST_CHARACTERS: u64 = 4096;
/// The number of a slice, in SQL. It counts from 0.
pub(super) const NUMBER: &str = "s.n";

/// A join buffer would mix the slices of several rows. This gives its variable, and the value that
/// turns it off. MySQL 5.7 takes no hint about a derived table.
pub(super) fn join_buffer_switch(dialect: Dialect) -> (&'static str, &'static str) {
    match dialect {
        Dialect::MariaDb => ("join_cache_level", "0"),
        _ => ("optimizer_switch", "'block_nested_loop=off'"),
    }
}

/// How long the values of a page are.
#[derive(Clone)]
pub(super) struct Survey {
    columns: Vec<LongColumn>,
    largest_row: u64,
}

#[derive(Clone)]
struct LongColumn {
    /// Among those of the page.
    index: usize,
    /// In bytes.
    longest: u64,
}

/// How a page's rows are cut.
pub(super) struct Slicing {
    columns: Vec<LongColumn>,
    pub count: u64,
}

impl Survey {
    /// `None` if no row of the page could be large, or if its rows cannot be cut. The server works out
    /// a view's columns and a condition anew for each slice, and might get another result.
    pub fn of(page: &Page<'_>, relation: &Relation) -> Option<Self> {
        if relation.is_view() || !page.filter.as_deref().is_none_or(conditions::is_stable) {
            return None;
        }
        let limits = page.columns.iter().map(|column| most_bytes(column));
        let columns = limits.clone().positions(|limit| limit.is_some());
        let columns = columns.map(|index| LongColumn { index, longest: 0 }).collect();
        let most = limits.flatten().map(u64::from).sum::<u64>();
        (most > LARGE_ROW_BYTES).then_some(Self { columns, largest_row: 0 })
    }

    /// What to select, given the SQL for each of the page's columns.
    pub fn lengths(&self, values: &[String]) -> String {
        self.columns.iter().map(|it| format!("LENGTH({})", values[it.index])).join(", ")
    }

    /// Takes a row of those.
    pub fn add(&mut self, lengths: &Row) {
        let mut total = 0;
        for (place, column) in self.columns.iter_mut().enumerate() {
            let length = lengths.text(place).parse().unwrap_or(0);
            column.longest = column.longest.max(length);
            total += length;
        }
        self.largest_row = self.largest_row.max(total);
    }

    /// `None` if no row is large.
    pub fn slicing(self) -> Option<Slicing> {
        let count = self.columns.iter().map(|it| it.longest).sum::<u64>().div_ceil(LARGE_ROW_BYTES);
        (self.largest_row > LARGE_ROW_BYTES).then_some(Slicing { columns: self.columns, count })
    }
}

/// `None` for a type that counts towards the server's limit of 64 KiB for a row.
fn most_bytes(column: &Column) -> Option<u32> {
    match column.ty.sql {
        SqlType::Text { length: Length::Bytes(most), .. }
        | SqlType::Binary { length: Length::Bytes(most), .. } => Some(most),
        SqlType::Json(_) => Some(u32::MAX),
        _ => SPATIAL.contains(&&*column.ty.base).then_some(u32::MAX),
    }
}

impl Slicing {
    /// The indexes of the page's columns that are cut.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.columns.iter().map(|column| column.index)
    }

    /// The server cuts text between characters, which are no more than its bytes.
    fn characters(&self, column: &LongColumn) -> u64 {
        column.longest.div_ceil(self.count).max(LEAST_CHARACTERS)
    }

    /// The table to join.
    pub fn numbers(&self) -> String {
        let numbers = (0..self.count).map(|number| format!("SELECT {number} AS n"));
        format!("({}) AS s", numbers.format(" UNION ALL "))
    }

    /// Puts a slice in place of each long value. The last one has all that is left.
    pub fn cut(&self, values: &mut [String]) {
        for column in &self.columns {
            let (value, each) = (&mut values[column.index], self.characters(column));
            let length = format!("IF({NUMBER} < {}, {each}, {})", self.count - 1, i32::MAX);
            *value = format!("SUBSTRING({value}, {NUMBER} * {each} + 1, {length})");
        }
    }

    /// The condition that a row may have something in the slice of this number.
    pub fn reaches(&self, number: &str, values: &[String]) -> String {
        let reaches = |column: &LongColumn| {
            format!("LENGTH({}) > {number} * {}", values[column.index], self.characters(column))
        };
        format!("({})", self.columns.iter().map(reaches).format(" OR "))
    }
}
