//! Answers `Open` with a snapshot of each table that has not had one.

use std::io::Write;

use anyhow::{Context, bail, ensure};
use discovery_core::backend::{PageSize, Reader};
use discovery_core::binding::{Binding, Collection, Connector, NO_KEY};
use discovery_core::rows::{Bookmark, Scan, Step};
use discovery_core::{Session, Setbacks, counted};
use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use tracing::{info, warn};

use crate::bound::{self, Bound};
use crate::codec::Codec;
use crate::messages::{CaptureBinding, Checkpoint, ConnectorState, Open, Response, Unread};
use crate::resource::ONLY_CHANGES;
use crate::state::{BOOKMARKS, State};

struct Task<'r> {
    index: u32,
    bound: Bound<'r>,
    state_key: String,
    saved: Option<Bookmark>,
}

pub(crate) async fn capture(
    connector: &Connector,
    session: &Session,
    open: &Open,
    codec: Codec,
    output: &mut (impl Write + Send),
) -> anyhow::Result<()> {
    let tasks = unfinished(open)?;
    let mut replies = Replies { codec, output, has_uncommitted: false };
    replies.send(&Response { opened: Some(Unread {}), ..Response::default() })?;
    info!(
        "{} left to read; this is a snapshot, not change capture, so a finished table \
         is read again only when its backfill changes",
        counted(tasks.len(), "table")
    );
    if tasks.is_empty() {
        return Ok(());
    }

    let bindings = bound::resolve(
        connector,
        session,
        &tasks.iter().map(|task| &task.bound).collect_vec(),
        fit,
    )
    .await?;
    let (count, mut setbacks) = (tasks.len(), Setbacks::default());
    for (number, (task, binding)) in (1..).zip(tasks.into_iter().zip(&bindings)) {
        let (reader, page_size) = (session.reader().await?, session.source().page_size);
        match read_table(task, binding, &*reader, page_size, &mut replies).await {
            // The next checkpoint would commit the rows of half a page, and a later run repeat them.
            Err(error) if number < count && !replies.has_uncommitted => {
                setbacks.get_past(error, session).await?;
            }
            outcome => outcome?,
        }
    }
    setbacks.finish()
}

fn unfinished(open: &Open) -> anyhow::Result<Vec<Task<'_>>> {
    if open.range.as_ref().is_some_and(|range| range.key_begin > 0) {
        warn!("this shard is idle, because the capture's first shard reads every table");
        return Ok(Vec::new());
    }
    let spec = &open.capture;
    let all = Bound::parse_all(spec.bindings.iter().map(|binding| {
        let linked = spec.linked_collections.get(binding.collection_index as usize);
        (&binding.resource_config[..], binding.collection.as_ref().or(linked))
    }))?;
    let keys = spec.bindings.iter().zip(&all).map(|(binding, bound)| state_key(binding, bound));
    let state = State::parse(&open.state, keys).context("invalid state")?;

    let mut tasks = Vec::new();
    for ((index, binding), bound) in (0..).zip(&spec.bindings).zip(all) {
        let state_key = state_key(binding, &bound);
        let saved = state.bookmark(&state_key).with_context(|| {
            format!(
                "cannot go on from the checkpoint of {} (raise its backfill to start afresh)",
                bound.table
            )
        })?;
        if bound.resource.mode == ONLY_CHANGES {
            warn!(
                "{} is skipped: its mode is {ONLY_CHANGES:?}, and a snapshot has no changes",
                bound.table
            );
        } else if saved.as_ref().is_none_or(|saved| !saved.done) {
            tasks.push(Task { index, bound, state_key, saved });
        }
    }
    Ok(tasks)
}

/// Flow sends a state key. A request written by hand may not, so this makes the one that Flow would.
fn state_key(binding: &CaptureBinding, bound: &Bound<'_>) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'+').remove(b'.').remove(b'=');
    if !binding.state_key.is_empty() {
        return binding.state_key.clone();
    }
    let path = format!("{}/{}", bound.table.schema, bound.table.table);
    let path = utf8_percent_encode(&path, ESCAPED);
    match binding.backfill {
        0 => path.to_string(),
        backfill => format!("{path}.v{backfill}"),
    }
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
                "no readable column goes to {pointer}, which is in its collection's key; check fields \
                 and exclude_column_patterns, or discover again"
            );
        }
        warn!(
            "{} does not guarantee that its collection's key is unique, so rows that share one will be merged",
            binding.name()
        );
    }
    Ok(())
}

async fn read_table(
    Task { index, bound, state_key, saved }: Task<'_>,
    binding: &Binding,
    reader: &dyn Reader,
    page_size: PageSize,
    replies: &mut Replies<'_, impl Write + Send>,
) -> anyhow::Result<()> {
    let (table, layout) = (binding.table(), binding.layout());
    let mut scan = if bound.resource.mode == NO_KEY {
        Scan::unordered(table, layout)
    } else {
        Scan::new(table, layout, page_size)
    };
    if let Some(saved) = saved {
        scan.resume(saved);
    }
    let send = |step: Step<'_>| match step {
        Step::Row(document) => replies.document(index, document),
        Step::Progress(Some(bookmark)) => {
            replies.checkpoint(&json!({BOOKMARKS: {&state_key: bookmark}}))
        }
        // There is no position to save, but Flow holds documents until a checkpoint comes.
        Step::Progress(None) => replies.checkpoint(&json!({})),
    };
    scan.follow(reader, None, send).await?;
    info!("{} is finished, with {}", bound.table, counted(scan.bookmark().rows, "row"));
    Ok(())
}

struct Replies<'o, W> {
    codec: Codec,
    output: &'o mut W,
    has_uncommitted: bool,
}

impl<W: Write> Replies<'_, W> {
    fn send(&mut self, response: &Response) -> anyhow::Result<()> {
        self.codec.write(self.output, response)?;
        Ok(self.output.flush()?)
    }

    fn document(&mut self, binding: u32, document: &[u8]) -> anyhow::Result<()> {
        self.has_uncommitted = true;
        self.codec.write_document(self.output, binding, document)
    }

    fn checkpoint(&mut self, patch: &Value) -> anyhow::Result<()> {
        self.has_uncommitted = false;
        let state = ConnectorState { updated: patch.to_string().into(), merge_patch: true };
        self.send(&Response { checkpoint: Some(Checkpoint { state }), ..Response::default() })
    }
}
