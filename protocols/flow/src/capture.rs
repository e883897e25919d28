//! Answers `Open` with each table's schema, a snapshot of each that has not had one, and what
//! is new in each that has a cursor.

use std::io::Write;

use anyhow::{bail, ensure};
use discovery_core::backend::TABLES_READ_TOGETHER;
use discovery_core::binding::{Binding, Collection, Connector, NO_KEY};
use discovery_core::rows::{Scan, Step, read_ahead};
use discovery_core::{
    DatabaseId, Session, Setbacks, Source, TableName, counted, warn_of_hidden_values,
};
use itertools::Itertools;
use serde_json::json;
use tracing::{info, warn};

use crate::agenda::{Agenda, Task};
use crate::bound::{self, Tables};
use crate::codec::Codec;
use crate::intake::Intake;
use crate::messages::Open;
use crate::replies::Replies;

pub(crate) async fn capture(
    connector: &Connector,
    session: &Session,
    open: &Open,
    codec: Codec,
    output: &mut (impl Write + Send),
) -> anyhow::Result<()> {
    let Agenda { unfinished, resting, upkeep } = Agenda::of(open, session.source())?;
    let mut replies = Replies::open(codec, output)?;
    info!(
        "{} left to read; this is a snapshot, not change capture, so a finished table \
         is read again only if it has a cursor, or when its backfill changes",
        counted(unfinished.len(), "table")
    );
    let mut database = DatabaseId::default();
    if !unfinished.is_empty() {
        database = session.database_id().await?;
        unfinished.iter().try_for_each(|task| task.check_database(&database))?;
        bound::check_exclusions(session).await?;
    }
    let bindings = match send_schemas(connector, session, &unfinished, &resting, &mut replies).await
    {
        // With no rows to send, a capture need not fail because its database is away.
        Err(error) if unfinished.is_empty() => {
            warn!("Flow is not told the tables' schemas this time: {error:#}");
            Vec::new()
        }
        outcome => outcome?,
    };
    // Otherwise the first page's checkpoint commits the schemas.
    if upkeep.is_some() || unfinished.is_empty() && !resting.is_empty() {
        replies.checkpoint(&upkeep.unwrap_or_else(|| json!({})))?;
    }

    read_tables(&unfinished, &bindings, (session, &database), &mut replies).await
}

/// Returns the bindings of the unfinished tasks. It sends nothing unless all of those are fit to be read.
async fn send_schemas(
    connector: &Connector,
    session: &Session,
    unfinished: &[Task<'_>],
    resting: &[Task<'_>],
    replies: &mut Replies<'_, impl Write>,
) -> anyhow::Result<Vec<Binding>> {
    let bound = unfinished.iter().chain(resting).map(|task| &task.bound).collect_vec();
    if bound.is_empty() {
        return Ok(Vec::new());
    }
    let mut tables = Tables::look_up(connector, session, &bound).await?;
    let mut suspects = Vec::new();
    let mut examine = |binding: &mut Binding, collection: &Collection| {
        if binding.may_lack_a_column_of(&collection.schema) {
            suspects.push(binding.name().clone());
        }
        fit(binding, collection)
    };
    let bindings =
        bound::all_or_none(unfinished.iter().map(|task| tables.take(&task.bound, &mut examine)))?;
    warn_of_withheld_columns(session, &bindings, suspects).await?;
    let mut send = |Task { index, bound, .. }: &Task<'_>, binding: &Binding| {
        replies.sourced_schema(*index, &binding.sourced_schema(&bound.collection()?)?)
    };
    unfinished.iter().zip(&bindings).try_for_each(|(task, binding)| send(task, binding))?;
    for task in resting {
        match tables.take(&task.bound, take_key) {
            Ok(binding) => send(task, &binding)?,
            Err(error) => warn!("Flow is not told the schema of a table: {error:#}"),
        }
    }
    Ok(bindings)
}

/// A finished table is not read again after a grant, so the user has to know now.
async fn warn_of_withheld_columns(
    session: &Session,
    bindings: &[Binding],
    suspects: Vec<TableName>,
) -> anyhow::Result<()> {
    for binding in bindings {
        warn_of_hidden_values(binding.table());
    }
    for table in session.obscured(suspects).await? {
        warn!(
            "{table} has columns that this login cannot see, so its documents lack them; to get \
             them, grant SELECT on the whole table and raise its backfill"
        );
    }
    Ok(())
}

/// A float is a string in a key, so the key decides the schema too.
#[expect(clippy::unnecessary_wraps, reason = "it stands in for `fit`")]
fn take_key(binding: &mut Binding, collection: &Collection) -> anyhow::Result<()> {
    if !collection.key.is_empty() {
        binding.impose_key(&collection.key);
    }
    Ok(())
}

/// Refuses a table whose rows would not fit its collection, as when it has a new column.
fn fit(binding: &mut Binding, collection: &Collection) -> anyhow::Result<()> {
    let lacking = binding.columns_forbidden_by(&collection.schema);
    ensure!(
        lacking.is_empty(),
        "its collection's schema has no place for the column {:?}; discover again and publish the \
         result, or add the column to exclude_column_patterns",
        lacking.iter().format(", ")
    );
    if !collection.key.is_empty() && !binding.keep_key(&collection.key) {
        if let Some(pointer) = binding.impose_key(&collection.key) {
            bail!(
                "no readable column goes to {pointer}, which is in its collection's key; grant SELECT \
                 on that column, check fields and exclude_column_patterns, or discover again"
            );
        }
        warn!(
            "{} does not guarantee that its collection's key is unique, so rows that share one will be merged",
            binding.name()
        );
    }
    Ok(())
}

async fn read_tables(
    tasks: &[Task<'_>],
    bindings: &[Binding],
    (session, database): (&Session, &DatabaseId),
    replies: &mut Replies<'_, impl Write + Send>,
) -> anyhow::Result<()> {
    let (mut left, mut setbacks) = (tasks.len(), Setbacks::default());
    for few in tasks.iter().zip(bindings).collect_vec().chunks(TABLES_READ_TOGETHER) {
        let start = |&(task, binding)| scan(task, binding, session.source());
        let mut scans = few.iter().map(start).collect_vec();
        read_ahead(session, scans.iter_mut().flatten().collect()).await;
        for (&(task, binding), scan) in few.iter().zip(scans) {
            left -= 1;
            match async { read_table(task, binding, scan?, (session, database), replies).await }
                .await
            {
                // The next checkpoint would commit the rows of half a page, and a later run repeat them.
                Err(error) if left > 0 && !replies.has_uncommitted() => {
                    setbacks.get_past(error, session).await?;
                }
                outcome => outcome?,
            }
        }
    }
    session.close().await;
    setbacks.finish()
}

fn scan<'b>(
    Task { bound, saved, .. }: &Task<'_>,
    binding: &'b Binding,
    Source { page_size, cursors, .. }: &Source,
) -> anyhow::Result<Scan<'b>> {
    let (table, layout) = (binding.table(), binding.layout());
    let scan = if bound.resource.mode == NO_KEY {
        Scan::unordered(table, layout)
    } else {
        Scan::new(table, layout, *page_size)
    };
    let mut scan = scan.with_cursor(bound.cursor(table, &cursors.columns)?, cursors.lookback);
    if let Some(saved) = saved {
        scan.resume(saved.clone());
    }
    Ok(scan)
}

async fn read_table(
    Task { index, bound, slot, .. }: &Task<'_>,
    binding: &Binding,
    mut scan: Scan<'_>,
    (session, database): (&Session, &DatabaseId),
    replies: &mut Replies<'_, impl Write + Send>,
) -> anyhow::Result<()> {
    let mut intake = Intake::new(binding);
    let send = |step: Step<'_>| match step {
        Step::Row(document, _) => replies.document(*index, &intake.admit(document)?),
        Step::Progress(Some(bookmark)) => replies.checkpoint(&slot.patch(bookmark, database)),
        // There is no position to save, but Flow holds documents until a checkpoint comes.
        Step::Progress(None) => replies.checkpoint(&json!({})),
    };
    scan.follow(session, send).await?;
    info!("{} is finished, with {} in this run", bound.table, counted(scan.delivered(), "row"));
    Ok(())
}
