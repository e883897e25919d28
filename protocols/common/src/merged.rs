//! Reads the members of a logical table as one stream.

use std::collections::{BTreeMap, HashSet};

use discovery_core::backend::TABLES_READ_TOGETHER;
use discovery_core::rows::{Bookmark, Scan, read_ahead};
use discovery_core::{
    Coverage, Depth, Failure, FailureKind, LogicalTable, Merger, Retries, Session, Setbacks,
    TABLES_IN_MEMORY, Table, TableName, counted,
};
use itertools::Itertools;
use tracing::info;

use crate::outlet::{Outlet, Start, send_rows};
use crate::position::Position;
use crate::stream::{CursorChoice, Selection, Stream};

/// Each position repeats the bookmarks of all schemas. So that thousands do not cost quadratic time,
/// one is sent only after this many rows for each of them.
const ROWS_FOR_EACH_BOOKMARK: usize = 10;

/// Each run finds the members afresh, so a new schema joins its streams by itself.
pub(crate) async fn plan<'s>(
    session: &Session,
    selected: impl Iterator<Item = &'s Selection>,
) -> anyhow::Result<Merger> {
    let wanted =
        selected.map(|it| &it.table).filter(|it| session.source().merges.has_target(&it.schema));
    let names: HashSet<_> = wanted.map(|name| &name.table).collect();
    if names.is_empty() {
        return Ok(Merger::default());
    }
    let plan = async || {
        let mut listing = session.list(Coverage::IncludedSchemas).await?;
        listing.retain(|name| names.contains(&name.table));
        session.merge(&mut listing).await
    };
    Retries::persist(session, plan).await
}

/// A host keeps its catalog for long, and a tenant that comes later may lack any column but the key's.
pub(crate) fn table_for_hosts(logical: &LogicalTable) -> Table {
    let mut table = logical.with_source_column();
    let key = table.key.as_ref().map_or(&[0][..], |key| &key.columns);
    for (index, column) in table.details.columns.iter_mut().enumerate() {
        column.nullable |= !key.contains(&index);
    }
    table
}

/// If one member fails, the others are read, and the stream then fails. So it does if the rows of an
/// outsider go to no stream that is `selected`, since a destination would drop those that it has.
pub(crate) async fn read<O: Outlet>(
    session: &Session,
    logical: &LogicalTable,
    (entry, selected): (&O::Entry, &HashSet<&TableName>),
    outlet: &mut O,
    setbacks: &mut Setbacks,
) -> anyhow::Result<()> {
    let whole = Stream::selected(entry.as_ref(), Some(table_for_hosts(logical)));
    let strays = logical.outsiders.iter().filter(|it| !selected.contains(it)).collect_vec();
    let begun = (whole.as_ref().map_err(|error| Failure::copy_of(error).into()))
        .and_then(|whole| Pass::begin(session, logical, whole, (entry, strays.is_empty()), outlet));
    let mut pass = match begun {
        Ok(pass) => pass,
        Err(error) => return outlet.end(entry, Some(&error)).map(|()| setbacks.note(error)),
    };
    for outsider in strays {
        let cause = format!(
            "{} lacks the rows of {outsider}, which does not agree with it",
            logical.name()
        );
        let fix =
            "alter that table to agree, or refresh the host's catalog and select its own stream";
        setbacks.note(pass.remember(FailureKind::Configuration.with_fix(cause, fix)));
    }
    let outcome = pass.read_members(outlet, setbacks).await;
    let keeps_positions = pass.keeps_positions();
    let failure = outcome.as_ref().err().or(pass.first_failure.as_ref());
    if keeps_positions {
        outlet.advance(
            entry,
            &Position::Merged { schemas: pass.bookmarks, done: failure.is_none() },
        )?;
    }
    outlet.end(entry, failure)?;
    if failure.is_none() {
        let (rows, schemas) = (counted(pass.rows, "row"), counted(logical.members.len(), "schema"));
        info!("{} is finished, with {rows} from {schemas} in this run", logical.name());
    }
    outcome
}

struct Pass<'p, O: Outlet> {
    session: &'p Session,
    entry: &'p O::Entry,
    logical: &'p LogicalTable,
    whole: &'p Stream,
    cursor: CursorChoice,
    bookmarks: BTreeMap<String, Bookmark>,
    rows: u64,
    rows_since_position: usize,
    first_failure: Option<anyhow::Error>,
}

impl<'p, O: Outlet> Pass<'p, O> {
    fn begin(
        session: &'p Session,
        logical: &'p LogicalTable,
        whole: &'p Stream,
        (entry, can_finish): (&'p O::Entry, bool),
        outlet: &mut O,
    ) -> anyhow::Result<Self> {
        let cursor = whole.cursor(&entry.as_ref().cursor, session.source())?;
        outlet.check(entry, whole, cursor)?;
        let mut bookmarks = match outlet.position(entry, cursor.is_some())? {
            Some(Position::Merged { schemas, .. }) if can_finish || cursor.is_some() => schemas,
            _ => BTreeMap::new(),
        };
        // A schema that comes back under the name of one that left must be read from its beginning.
        bookmarks.retain(|schema, _| {
            logical.members.binary_search_by(|it| (*it.schema).cmp(schema)).is_ok()
        });
        outlet.begin(entry, whole, Start { cursor, is_resumed: !bookmarks.is_empty() })?;
        let cursor = cursor.map_or(CursorChoice::None, |it| CursorChoice::Named(it.name().into()));
        Ok(Self {
            session,
            entry,
            logical,
            whole,
            cursor,
            bookmarks,
            rows: 0,
            rows_since_position: 0,
            first_failure: None,
        })
    }

    /// A whole read that is bound to fail saves nothing. The run after it would skip the finished
    /// members, and a later one would pass their stale rows off as the table.
    fn keeps_positions(&self) -> bool {
        self.first_failure.is_none() || !matches!(self.cursor, CursorChoice::None)
    }

    async fn read_members(
        &mut self,
        outlet: &mut O,
        setbacks: &mut Setbacks,
    ) -> anyhow::Result<()> {
        let session = self.session;
        for batch in self.logical.members.chunks(TABLES_IN_MEMORY) {
            let look_up = async || session.look_up(batch.iter().cloned(), Depth::Details).await;
            let mut tables = Retries::persist(session, look_up).await?;
            for few in batch.chunks(TABLES_READ_TOGETHER) {
                let streams = few
                    .iter()
                    .map(|name| self.whole.member(name, tables.remove(name)))
                    .collect_vec();
                let prepare = |stream| self.scan(Result::as_ref(stream).map_err(Failure::copy_of)?);
                let mut scans = streams.iter().map(prepare).collect_vec();
                read_ahead(session, scans.iter_mut().flatten().map(|(_, scan)| scan).collect())
                    .await;
                for scan in scans {
                    match scan {
                        Err(error) => setbacks.note(self.remember(error)),
                        Ok(scan) => {
                            if let Err(error) = self.send(scan, outlet).await {
                                setbacks.get_past(self.remember(error), session).await?;
                            }
                        }
                    }
                }
            }
        }
        Ok(())
    }

    fn remember(&mut self, error: anyhow::Error) -> anyhow::Error {
        self.first_failure.get_or_insert_with(|| Failure::copy_of(&error).into());
        error
    }

    fn scan<'s>(&self, member: &'s Stream) -> anyhow::Result<(&'s Stream, Scan<'s>)>
    where
        'p: 's,
    {
        let (source, table) = (self.session.source(), &member.table);
        let columns = || self.whole.columns().map(|(_, column)| &*column.name);
        self.logical.check_grants(table, columns())?;
        let layout = member.layout(O::DIALECT.style).within_logical(table, columns());
        let mut scan = Scan::new(table, layout, source.page_size)
            .with_cursor(member.cursor(&self.cursor, source)?, source.cursors.lookback);
        if let Some(saved) = self.bookmarks.get(&*table.name.schema) {
            scan.resume(saved.clone());
        }
        Ok((member, scan))
    }

    async fn send(
        &mut self,
        (member, mut scan): (&Stream, Scan<'_>),
        outlet: &mut O,
    ) -> anyhow::Result<()> {
        let keeps_positions = self.keeps_positions();
        let Self { session, entry, bookmarks, rows_since_position, .. } = self;
        let progress = |outlet: &mut O, bookmark: &Bookmark, rows| {
            bookmarks.insert(member.table.name.schema.to_string(), bookmark.clone());
            *rows_since_position += rows;
            if !keeps_positions || *rows_since_position < bookmarks.len() * ROWS_FOR_EACH_BOOKMARK {
                return Ok(());
            }
            *rows_since_position = 0;
            outlet.advance(entry, &Position::Merged { schemas: bookmarks.clone(), done: false })
        };
        let outcome = send_rows(session, (outlet, entry), member, &mut scan, progress).await;
        self.rows += scan.delivered();
        outcome
    }
}
