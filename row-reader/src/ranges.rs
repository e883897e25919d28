//! Reads only the ranges of a table's keys whose rows have changed since an earlier read.
//!
//! A range ends at the key of a row that was really read, so it works for keys of any type. It has the
//! sum of its rows' fingerprints, which came with those rows. A later read asks the server for that sum
//! in each range. It then reads each run of stale ranges as one span, and cuts that into ranges anew.

use std::collections::{HashMap, VecDeque};
use std::mem::take;

use anyhow::ensure;
use discovery_core::FailureKind;
use discovery_core::backend::{
    ColumnDefinition, Definition, Fingerprints, PAGE_BYTES, Page, PageSize,
};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::page_sink::Stretch;
use crate::plan::{Plan, QueryPurpose};
use crate::withholding::Withholding;

/// Users store these. Empty bounds are the ends of the table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyRange {
    /// A digest of all that must stay as it is for the rest to have a meaning.
    layout: String,
    after: Vec<String>,
    until: Vec<String>,
    pub rows: u64,
    /// Of its documents.
    pub bytes: u64,
    fingerprint: String,
    /// Those of row-level security that chose its rows.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    policies: String,
}

impl KeyRange {
    /// For one whose rows are lost. It no longer holds, but it still leads to the ranges after it.
    #[must_use]
    pub fn lost(self) -> Self {
        Self { fingerprint: String::new(), ..self }
    }

    /// How much of a full range so many rows are, in percent.
    pub fn fullness(rows: u64, bytes: u64, page_size: PageSize) -> u64 {
        (rows.saturating_mul(100) / page_size.most_rows()).max(bytes / (PAGE_BYTES / 100))
    }
}

/// A range that is less full is read again with a stale neighbour, and so joins it.
const LEAST_FULLNESS: u64 = 25;

#[derive(Clone, Default)]
struct Span {
    after: Vec<String>,
    until: Vec<String>,
}

pub(crate) struct Refresh<'t> {
    /// They may overlap, and those that come first are preferred.
    earlier: &'t [KeyRange],
    withholding: Withholding<'t>,
    page_size: PageSize,
    /// `None` before the first query.
    layout: Option<String>,
    policies: String,
    /// They cover all keys, in order. Each has the index of its earlier range, unless that is stale.
    chain: Vec<(Span, Option<usize>)>,
    /// How many of those have been compared with the server.
    compared: usize,
    /// What is left to read once all have been. The first starts after the last row that was read.
    stale: VecDeque<Span>,
    /// The rows of the range that is being read.
    open: Tally,
    pub unchanged: Vec<usize>,
}

#[derive(Default)]
struct Tally {
    after: Vec<String>,
    rows: u64,
    bytes: u64,
    fingerprint: i128,
}

impl<'t> Refresh<'t> {
    pub fn new(earlier: &'t [KeyRange], withholding: Withholding<'t>, page_size: PageSize) -> Self {
        let (layout, chain, compared, stale, open, unchanged) = Default::default();
        Self {
            earlier,
            withholding,
            page_size,
            layout,
            policies: String::new(),
            chain,
            compared,
            stale,
            open,
            unchanged,
        }
    }

    pub fn rewind(&mut self) {
        *self = Self::new(self.earlier, self.withholding.clone(), self.page_size);
    }

    /// Turns the plan for a page of the whole table into the next query.
    pub fn plan(
        &mut self,
        Plan { mut page, purpose, is_direct }: Plan<'t>,
        definition: &Definition,
        has_fingerprints: bool,
    ) -> anyhow::Result<Plan<'t>> {
        let layout = self.layout_of(&page, definition);
        if self.layout.is_none() {
            self.policies.clone_from(&definition.policies);
            let had_others =
                |it: &KeyRange| it.policies != self.policies && !it.fingerprint.is_empty();
            if !self.policies.is_empty() && self.earlier.iter().any(had_others) {
                return Err(FailureKind::Permission.with_fix(
                    "its row-level security is new or has changed, and the rows that this hides would look deleted",
                    "use a login that bypasses it, or to copy just the rows that this one sees, delete the table's folder",
                ));
            }
            self.link(if has_fingerprints { self.earlier } else { &[] }, &layout)?;
        }
        ensure!(
            *self.layout.get_or_insert_with(|| layout.clone()) == layout,
            FailureKind::outdated()
        );

        if let Some((Span { after, until }, Some(index))) = self.chain.get(self.compared).cloned() {
            // One row more is enough to tell that the range is stale.
            let limit = Some(self.earlier[index].rows.saturating_add(1));
            let key = if page.limit.is_some() { page.key } else { Vec::new() };
            let page = Page {
                key,
                after,
                until,
                limit,
                fingerprints: Fingerprints::InPlaceOfRows,
                ..page
            };
            return Ok(Plan { page, purpose: QueryPurpose::Fingerprint, is_direct });
        }
        Span { after: page.after, until: page.until } =
            self.stale.front().cloned().unwrap_or_default();
        page.limit = page.limit.map(|limit| limit.min(self.room()));
        if has_fingerprints {
            page.fingerprints = Fingerprints::WithRows;
        }
        Ok(Plan { page, purpose, is_direct })
    }

    /// The bounds and the limit of the next page, if pages have so many rows.
    pub fn next_page(&self, rows: u64) -> Option<(&[String], &[String], u64)> {
        self.stale
            .front()
            .map(|Span { after, until }| (&after[..], &until[..], rows.min(self.room())))
    }

    /// How many more rows the open range takes.
    fn room(&self) -> u64 {
        self.page_size.most_rows().saturating_sub(self.open.rows).max(1)
    }

    /// A table that is not read in pages is one range, so that counts too.
    fn layout_of(&self, page: &Page<'_>, definition: &Definition) -> String {
        let columns = page.columns.iter().map(|column| {
            let ColumnDefinition {
                spelling, number, collation, meaning, derivation, labels, ..
            } = &definition.columns[&column.name];
            json!([column.name, spelling, number, collation, meaning, derivation, labels])
        });
        let rules = self.withholding.fingerprint();
        self.withholding.digest(
            &json!([
                columns.collect_vec(),
                page.key,
                page.limit.is_some(),
                rules,
                definition.policies
            ])
            .to_string(),
        )
    }

    /// Follows the ranges from the table's start for as long as one begins where the last ended.
    fn link(&mut self, earlier: &[KeyRange], layout: &str) -> anyhow::Result<()> {
        let usable = earlier.iter().enumerate().filter(|(_, range)| range.layout == layout);
        let mut by_start: HashMap<_, _> =
            usable.rev().map(|(index, it)| (&it.after[..], index)).collect();
        let mut start: &[String] = &[];
        loop {
            let index = by_start.remove(start);
            let end = index.map_or(&[][..], |index| &earlier[index].until);
            let span = Span {
                after: self.withholding.open_key(start)?,
                until: self.withholding.open_key(end)?,
            };
            self.chain.push((span, index));
            if end.is_empty() {
                self.end_comparing_if_due();
                return Ok(());
            }
            start = end;
        }
    }

    /// Takes the answer to a query for a fingerprint. Returns whether nothing is left to do.
    pub fn compare(&mut self, rows: u64, fingerprint: i128) -> bool {
        let now = self.fingerprint(rows, fingerprint);
        self.chain[self.compared].1.take_if(|&mut index| self.earlier[index].fingerprint != now);
        self.compared += 1;
        self.end_comparing_if_due();
        self.is_done()
    }

    fn end_comparing_if_due(&mut self) {
        if matches!(self.chain.get(self.compared), Some((_, Some(_)))) {
            return;
        }
        let chain = take(&mut self.chain);
        let is_stale = |at: usize| chain.get(at).is_some_and(|it| it.1.is_none());
        for (at, (span, index)) in chain.iter().enumerate() {
            let has_stale_neighbour = is_stale(at + 1) || at.checked_sub(1).is_some_and(is_stale);
            let stays = |&index: &usize| {
                let KeyRange { rows, bytes, .. } = self.earlier[index];
                !has_stale_neighbour
                    || KeyRange::fullness(rows, bytes, self.page_size) >= LEAST_FULLNESS
            };
            match (index.filter(stays), self.stale.back_mut()) {
                (Some(index), _) => self.unchanged.push(index),
                (None, Some(last)) if last.until == span.after => {
                    last.until.clone_from(&span.until)
                }
                (None, _) => self.stale.push_back(span.clone()),
            }
        }
        self.begin_range();
    }

    fn begin_range(&mut self) {
        let after = self.stale.front().map(|span| span.after.clone()).unwrap_or_default();
        self.open = Tally { after, ..Tally::default() };
    }

    /// Takes rows that were read, even if their query then failed.
    pub fn count(&mut self, stretch: &Stretch) {
        if let Some(span) = self.stale.front_mut() {
            self.open.rows += stretch.rows;
            self.open.bytes += stretch.bytes;
            self.open.fingerprint += stretch.fingerprint;
            stretch.last.iter().for_each(|last| span.after.clone_from(last));
        }
    }

    /// Ends a range in the middle of a page, unless the span ends there anyway.
    pub fn overflow(&mut self, stretch: &Stretch) -> anyhow::Result<Option<KeyRange>> {
        self.count(stretch);
        let is_at_end = self.stale.front().is_some_and(|span| span.after == span.until);
        if is_at_end { Ok(None) } else { self.end_page(true) }
    }

    /// Returns the range that the page has completed, if any.
    pub fn end_page(&mut self, is_filled: bool) -> anyhow::Result<Option<KeyRange>> {
        let Some(Span { after: position, until }) = self.stale.front().cloned() else {
            return Ok(None);
        };
        let Tally { ref after, rows, bytes, fingerprint } = self.open;
        let ends_span = !is_filled || position == until;
        if !ends_span && KeyRange::fullness(rows, bytes, self.page_size) < 100 {
            return Ok(None);
        }
        let range = KeyRange {
            layout: self.layout.clone().unwrap_or_default(),
            after: self.withholding.seal_key(after)?,
            until: self.withholding.seal_key(if ends_span { &until } else { &position })?,
            rows,
            bytes,
            fingerprint: self.fingerprint(rows, fingerprint),
            policies: self.policies.clone(),
        };
        self.stale.pop_front_if(|_| ends_span);
        self.begin_range();
        Ok(Some(range))
    }

    pub fn is_done(&self) -> bool {
        self.chain.is_empty() && self.stale.is_empty()
    }

    fn fingerprint(&self, rows: u64, sum: i128) -> String {
        self.withholding.digest(&format!("{rows} {sum}"))
    }
}
