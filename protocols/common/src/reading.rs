//! Reads the streams that a host has selected, one after another.

use std::collections::HashSet;

use discovery_core::backend::TABLES_READ_TOGETHER;
use discovery_core::filter::Filter;
use discovery_core::rows::{Bookmark, Scan, read_ahead};
use discovery_core::{
    Failure, FailureKind, Retries, Session, Setbacks, TABLES_IN_MEMORY, TableName, counted,
};
use itertools::Itertools;
use tracing::{info, warn};

use crate::merged;
use crate::outlet::{Outlet, Start, send_rows};
use crate::position::Position;
use crate::stream::{CursorChoice, Selection, Stream};

/// If one stream fails for a reason of its own, the others are read before this fails.
pub async fn read<O: Outlet>(
    session: &Session,
    entries: &[O::Entry],
    outlet: &mut O,
) -> anyhow::Result<()> {
    let mut reading =
        Reading { session, outlet, setbacks: Setbacks::default(), without_cursor: Vec::new() };
    if entries.is_empty() {
        warn!("the catalog selects no stream, so there is nothing to read");
    }
    session.check_exclusions().await?;
    let merger = merged::plan(session, entries.iter().map(AsRef::as_ref)).await?;
    let selected = entries.iter().map(|entry| &entry.as_ref().table).collect();
    let logical = |entry: &O::Entry| merger.named(&entry.as_ref().table);
    for alike in entries.chunk_by(|a, b| logical(a).is_none() && logical(b).is_none()) {
        match logical(&alike[0]) {
            Some(logical) => {
                let Reading { outlet, setbacks, .. } = &mut reading;
                merged::read(session, logical, (&alike[0], &selected), *outlet, setbacks).await?;
            }
            None => reading.tables(alike).await?,
        }
    }
    session.close().await;
    if let Some(example) = reading.without_cursor.first() {
        warn!(
            "none of the cursors {:?} applies to {}, such as {example}, so each run reads them whole; \
             a cursor is one column in its exact case, or xmin for a PostgreSQL table that has a key",
            session.source().cursors.columns,
            counted(reading.without_cursor.len(), "table")
        );
    }
    reading.setbacks.finish()
}

/// A host keeps its catalog for long, and what the user has left out since then must stay out.
fn check_filter(filter: &Filter, table: &TableName) -> anyhow::Result<()> {
    let verdict = filter.judge_name(table);
    if verdict.is_included() {
        return Ok(());
    }
    Err(FailureKind::Configuration.with_fix(
        format!("{table} is in the host's catalog, but discoveryFilters leave it out: {verdict}"),
        "deselect the stream or refresh the catalog, or else change the filters",
    ))
}

struct Reading<'r, O> {
    session: &'r Session,
    outlet: &'r mut O,
    setbacks: Setbacks,
    /// The tables to which none of the configured cursors applies.
    without_cursor: Vec<TableName>,
}

impl<O: Outlet> Reading<'_, O> {
    async fn tables(&mut self, entries: &[O::Entry]) -> anyhow::Result<()> {
        let (session, filter) = (self.session, &self.session.source().filter);
        for batch in entries.chunks(TABLES_IN_MEMORY) {
            let names = batch.iter().map(|entry| &entry.as_ref().table);
            let names = names.filter(|name| filter.includes_name(name));
            let look_up = async || {
                let tables = session.look_up(names.clone().cloned(), O::DEPTH).await?;
                let missing = names.clone().filter(|name| !tables.contains_key(name));
                let hidden = session.obscured(missing.clone().cloned().collect()).await?;
                let gone: HashSet<_> = missing.filter(|name| !hidden.contains(name)).collect();
                Ok((tables, gone))
            };
            let (tables, gone) = Retries::persist(session, look_up).await?;
            for entry in batch.iter().filter(|entry| gone.contains(&entry.as_ref().table)) {
                self.outlet.forget(entry)?;
            }
            for few in batch.chunks(TABLES_READ_TOGETHER) {
                let select = |it: &Selection| {
                    check_filter(filter, &it.table)?;
                    Stream::selected(it, tables.get(&it.table).cloned())
                };
                self.few(few, &few.iter().map(AsRef::as_ref).map(select).collect_vec()).await?;
            }
        }
        Ok(())
    }

    async fn few(
        &mut self,
        entries: &[O::Entry],
        streams: &[anyhow::Result<Stream>],
    ) -> anyhow::Result<()> {
        let mut scans = (entries.iter().zip(streams))
            .map(|(entry, stream)| {
                let stream = stream.as_ref().map_err(Failure::copy_of)?;
                anyhow::Ok((stream, self.scan(entry, stream)?))
            })
            .collect_vec();
        read_ahead(self.session, scans.iter_mut().flatten().map(|(_, scan)| scan).collect()).await;
        for (entry, scan) in entries.iter().zip(scans) {
            match scan {
                Err(error) => {
                    self.outlet.end(entry, Some(&error))?;
                    self.setbacks.note(error);
                }
                Ok((stream, scan)) => {
                    let outcome = self.follow(entry, stream, scan).await;
                    self.outlet.end(entry, outcome.as_ref().err())?;
                    if let Err(error) = outcome {
                        self.setbacks.get_past(error, self.session).await?;
                    }
                }
            }
        }
        Ok(())
    }

    fn scan<'s>(&mut self, entry: &O::Entry, stream: &'s Stream) -> anyhow::Result<Scan<'s>> {
        let source = self.session.source();
        let cursor = stream.cursor(&entry.as_ref().cursor, source)?;
        self.outlet.check(entry, stream, cursor)?;
        let is_wanted = matches!(entry.as_ref().cursor, CursorChoice::Configured);
        if is_wanted && cursor.is_none() && !source.cursors.columns.is_empty() {
            self.without_cursor.push(stream.table.name.clone());
        }
        let mut scan = Scan::new(&stream.table, stream.layout(O::DIALECT.style), source.page_size)
            .with_cursor(cursor, source.cursors.lookback);
        if let Some(Position::Table(saved)) = self.outlet.position(entry, cursor.is_some())? {
            scan.resume(saved);
        }
        Ok(scan)
    }

    async fn follow(
        &mut self,
        entry: &O::Entry,
        stream: &Stream,
        mut scan: Scan<'_>,
    ) -> anyhow::Result<()> {
        self.outlet.begin(
            entry,
            stream,
            Start { cursor: scan.cursor(), is_resumed: scan.is_resumed() },
        )?;
        let progress = |outlet: &mut O, bookmark: &Bookmark, _| {
            outlet.advance(entry, &Position::Table(bookmark.clone()))
        };
        send_rows(self.session, (self.outlet, entry), stream, &mut scan, progress).await?;
        info!(
            "{} is finished, with {} in this run",
            scan.table(),
            counted(scan.delivered(), "row")
        );
        Ok(())
    }
}
