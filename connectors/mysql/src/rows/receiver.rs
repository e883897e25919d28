//! Takes the rows and the warnings of one page.

use anyhow::{Context, ensure};
use discovery_core::backend::{Fingerprints, Page, PageRequest, RowSink, ValueSink};
use itertools::Itertools;
use mysql_async::Value;
use tracing::warn;

use super::decode;
use super::large::{Assembly, Decoding, LargeValues};
use super::query::Query;
use super::relation::Relation;
use super::slicing::{Slicing, Survey};
use super::zones::Zones;
use crate::row::Row;
use crate::trial;

/// `GROUP_CONCAT` has cut a value, or a function has given null in place of a large one. Each has its limit.
const LOSSES: [(u32, &str); 2] = [(1260, "group_concat_max_len"), (1301, "max_allowed_packet")];
const MIXED_SLICES: &str = "the server has sent the parts of a large row out of order; exclude the column with the large values";

pub(super) struct Receiver<'r> {
    pub query: Query,
    page: &'r Page<'r>,
    zones: &'r Zones,
    sink: &'r mut dyn RowSink,
    last: Option<Row>,
    /// `None` if its rows are taken whole, however large they are.
    pub survey: Option<Survey>,
    pub slicing: Option<Slicing>,
    /// The row whose slices are arriving.
    assembly: Option<Assembly>,
}

impl<'r> Receiver<'r> {
    pub fn new<'p: 'r>(
        PageRequest { page, sink, .. }: PageRequest<'p>,
        relation: &Relation,
        zones: &'r Zones,
    ) -> anyhow::Result<Self> {
        let has_datetime = page.columns.iter().any(|column| column.ty.base == "datetime");
        if relation.is_local && zones.is_approximate && has_datetime && page.after.is_empty() {
            warn!(
                "if {} computes a local time, as with FROM_UNIXTIME, it does so at today's offset of \
                 {}, because the server does not know the configured timezone; load its time zone tables",
                page.table, zones.for_computing
            );
        }
        let query = Query::new(page, relation)?;
        let survey = sink.scratch_folder().and_then(|_| Survey::of(page, relation));
        Ok(Self { query, page, zones, sink, last: None, survey, slicing: None, assembly: None })
    }

    pub fn has_rows(&self) -> bool {
        self.last.is_some() || self.assembly.is_some()
    }

    /// Two statements: one for the rows, and one for their warnings.
    pub fn statements(&self, sort_buffer: Option<u64>) -> String {
        let rows = match &self.slicing {
            Some(slicing) => self.query.slices(slicing, sort_buffer),
            None => self.query.rows(sort_buffer),
        };
        format!("{rows}; SHOW WARNINGS")
    }

    pub fn accept(&mut self, row: Row) -> anyhow::Result<()> {
        if self.page.fingerprints == Fingerprints::InPlaceOfRows {
            self.sink.add_fingerprint(row.text(0).parse()?, row.text(1).parse()?);
            return Ok(());
        }
        let Some((slicing, folder)) = self.slicing.as_ref().zip(self.sink.scratch_folder()) else {
            return self.accept_row(row, None);
        };
        let place = row.0.len().checked_sub(2).context("a slice has no number")?;
        let (number, has_more) = (row.number(place)?, row.flag(place + 1));
        ensure!(
            u64::from(number) == self.assembly.as_ref().map_or(0, |it| it.slices),
            MIXED_SLICES
        );
        match &mut self.assembly {
            Some(assembly) => assembly.add(&row, folder)?,
            None => self.assembly = Some(Assembly::new(row, slicing.columns())),
        }
        match self.assembly.take_if(|_| !has_more).map(Assembly::finish) {
            Some((row, large)) => self.accept_row(row, large.as_ref()),
            None => Ok(()),
        }
    }

    /// Any `large` values take the place of the row's own.
    fn accept_row(&mut self, mut row: Row, large: Option<&LargeValues>) -> anyhow::Result<()> {
        let Self { query, page, zones, .. } = self;
        let first_doubt = page.columns.len() + page.key.len();
        if page.fingerprints == Fingerprints::WithRows {
            // It is null if the row is too large for the server, which then says so in a warning.
            let text = row.text(first_doubt + query.doubted.len());
            self.sink.add_fingerprint(text.parse().unwrap_or(0), 0);
        }
        let decode = |index: usize, bytes: Option<&[u8]>, sink: &mut dyn ValueSink| {
            let doubt = query.doubted.iter().position(|&doubted| doubted == index);
            if doubt.is_some_and(|doubt| row.flag(first_doubt + doubt)) {
                sink.mark_inexact();
            }
            decode::value(&page.columns[index].ty, bytes, zones.of_values.as_ref(), sink)
        };
        let position = || Ok(position(page, &row));
        match large {
            Some(large) => self
                .sink
                .accept_large(&Decoding { row: &row, large, page, decode: &decode }, &position)?,
            None => {
                self.sink.accept(&|index, sink| decode(index, row.bytes(index), sink), &position)?
            }
        }
        // Only its position is still needed, and it may be large.
        for index in 0..page.columns.len() {
            row.0.place(index, Value::NULL);
        }
        self.last = Some(row);
        Ok(())
    }

    /// Call it after the page's last row.
    pub fn check(&self, warnings: &[Row]) -> anyhow::Result<()> {
        ensure!(self.assembly.is_none(), MIXED_SLICES);
        // A trial misses the part of a condition that its one row did not need.
        let quotes_the_filter = |warning: &Row| {
            let (filter, message) = (self.page.filter.as_deref(), warning.text(2));
            let value = message.split('\'').nth(1).filter(|it| !it.is_empty());
            filter.zip(value).is_some_and(|(filter, value)| filter.contains(&format!("'{value}'")))
        };
        ensure!(
            !warnings.iter().any(|it| trial::is_mismatch(it) && quotes_the_filter(it)),
            "its condition has text that is no date or number, so the wrong rows were chosen; correct it"
        );
        for (warning, (code, limit)) in warnings.iter().cartesian_product(LOSSES) {
            ensure!(
                warning.number(1).ok() != Some(code),
                "the server has cut or dropped a value that is too long for it to compute or convert ({}); \
                 raise its {limit}, or exclude that column",
                warning.text(2)
            );
        }
        Ok(())
    }

    pub fn end(self) {
        self.last.iter().for_each(|row| self.sink.end_at(position(self.page, row)));
    }
}

fn position(page: &Page<'_>, row: &Row) -> Vec<String> {
    (page.columns.len()..).take(page.key.len()).map(|at| row.text(at).into()).collect()
}
