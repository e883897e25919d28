//! A run: each stream's schema and records, and now and then the state.

use std::io::Write;

use discovery_core::rows::Alteration;
use discovery_core::settings::RawSettings;
use discovery_core::{Depth, Engine};
use jiff::Timestamp;
use protocol_common::{Dialect, Endpoint, Outlet, Position, Schema, Start, Stream};
use serde_json::json;

use crate::catalog::{Catalog, Selected};
use crate::dialect::SINGER;
use crate::lines::{Lines, Message};
use crate::state::State;

/// Without a catalog, it reads every table that the filters select.
pub async fn sync(
    engine: &Engine,
    config: RawSettings,
    catalog: Option<Catalog>,
    mut state: State,
    output: impl Write + Send,
) -> anyhow::Result<()> {
    let endpoint = Endpoint::new(engine, config)?;
    let catalog = match catalog {
        Some(catalog) => catalog,
        None => Catalog::of_everything(&endpoint).await?,
    };
    let streams = catalog.into_selected(state.currently_syncing.take().as_deref());
    let lines = Lines::new(output);
    let mut messages = Messages { lines, state, opening: String::new(), version: None };
    let outcome = protocol_common::read(&endpoint.session, &streams, &mut messages).await;
    // After a failure too, since the positions so far still hold.
    outcome.and(messages.lines.send_state(&messages.state))
}

struct Messages<W> {
    lines: Lines<W>,
    state: State,
    /// All of a record of the current stream that comes before its values.
    opening: String,
    /// `None` if the current stream has a cursor.
    version: Option<i64>,
}

impl<W: Write> Messages<W> {
    /// Records carry the time of the last position, since the clock is slow to ask for each.
    fn stamp(&mut self, entry: &Selected) {
        let (name, now) = (json!(entry.name), Timestamp::now());
        let version = self.version.map(|it| format!(r#""version":{it},"#)).unwrap_or_default();
        self.opening = format!(
            r#"{{"type":"RECORD","stream":{name},{version}"time_extracted":"{now:.3}","record":"#
        );
    }
}

impl<W: Write + Send> Outlet for Messages<W> {
    type Entry = Selected;
    const DIALECT: Dialect = SINGER;
    const DEPTH: Depth = Depth::Details;

    fn position(&self, entry: &Selected, _: bool) -> anyhow::Result<Option<Position>> {
        // Under a new version, the rows before the position would be deleted as old ones.
        let can_go_on = |it: &Position| !it.is_done() && self.state.version(entry).is_some();
        Ok(self.state.position(entry)?.filter(|it| it.has_cursor() || can_go_on(it)))
    }

    fn begin(&mut self, entry: &Selected, stream: &Stream, start: Start<'_>) -> anyhow::Result<()> {
        let Start { cursor, is_resumed } = start;
        let resumed = self.state.version(entry).filter(|_| is_resumed);
        let version = resumed.unwrap_or_else(|| Timestamp::now().as_millisecond());
        self.version = cursor.is_none().then_some(version);
        self.state.currently_syncing = Some(entry.id.clone());
        self.stamp(entry);
        let names = stream.columns().map(|(_, column)| &*column.name);
        self.lines.send(&Message::Schema {
            stream: &entry.name,
            schema: Schema::new(stream, SINGER, false),
            key_properties: stream.key_names().collect(),
            bookmark_properties: names
                .filter(|&name| cursor.is_some_and(|it| it.name() == name))
                .collect(),
        })
    }

    fn record(
        &mut self,
        _: &Selected,
        _: &Stream,
        row: &[u8],
        _: &[Alteration],
    ) -> anyhow::Result<()> {
        self.lines.write(&[self.opening.as_bytes(), row, b"}\n"])
    }

    fn advance(&mut self, entry: &Selected, position: &Position) -> anyhow::Result<()> {
        match self.version.filter(|_| position.is_done()) {
            // The host hands every state back, and the next run has to read the table again.
            Some(version) => {
                self.state.forget(entry);
                self.lines.send(&Message::ActivateVersion { stream: &entry.name, version })?;
            }
            None => self.state.note(entry, position, self.version)?,
        }
        self.stamp(entry);
        if self.lines.is_state_due() { self.lines.send_state(&self.state) } else { Ok(()) }
    }

    fn end(&mut self, _: &Selected, failure: Option<&anyhow::Error>) -> anyhow::Result<()> {
        if failure.is_none() {
            self.state.currently_syncing = None;
        }
        Ok(())
    }
}
