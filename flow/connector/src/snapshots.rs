//! Sends each binding's rows as documents, and its bookmarks as checkpoints.

use std::io::Write;

use discovery_core::{DatabaseId, Session, Table, TableName, counted};
use flow_binding::{Binding, NO_KEY};
use row_reader::{
    Alteration, Bookmark, Bookmarks, Cursor, Layout, Outcome, Recovery, Request, Run, Selection,
    Sink, Subject,
};
use serde_json::json;
use tracing::info;

use crate::document_check::DocumentCheck;
use crate::plan::Task;
use crate::replies::Replies;

pub(crate) async fn read<'t>(
    session: &Session,
    tasks: impl Iterator<Item = (&'t Task<'t>, &'t Binding)>,
    database: DatabaseId,
    replies: &mut Replies<'_, impl Write + Send>,
) -> anyhow::Result<()> {
    let requests = tasks.map(|(task, binding)| {
        let subject = Subject::Known(binding.table().clone().into());
        Request { cursor: task.bound.cursor(), ..Request::new(Snapshot { task, binding }, subject) }
    });
    Run::new(session)
        .read(requests, &mut Documents { replies, database, check: None })
        .await
        .map(drop)
}

#[derive(Clone, Copy)]
struct Snapshot<'t> {
    task: &'t Task<'t>,
    binding: &'t Binding,
}

impl Selection for Snapshot<'_> {
    fn table(&self) -> &Table {
        self.binding.table()
    }

    fn layout(&self) -> Layout<'_> {
        self.binding.layout()
    }

    fn is_ordered(&self) -> bool {
        self.task.bound.resource.mode != NO_KEY
    }
}

struct Documents<'d, 'o, 't, W> {
    replies: &'d mut Replies<'o, W>,
    database: DatabaseId,
    /// Checks the documents of the binding that is being read.
    check: Option<DocumentCheck<'t>>,
}

impl<'t, W: Write + Send> Sink for Documents<'_, '_, 't, W> {
    type Entry = Snapshot<'t>;
    type Selection = Snapshot<'t>;

    fn select(&mut self, snapshot: &Snapshot<'t>, _: Table) -> anyhow::Result<Snapshot<'t>> {
        Ok(*snapshot)
    }

    fn bookmarks(
        &mut self,
        Snapshot { task, .. }: &Snapshot<'t>,
        _: &Snapshot<'t>,
        _: Option<Cursor<'_>>,
    ) -> anyhow::Result<Bookmarks> {
        Ok(task.saved.iter().map(|it| (task.bound.table.schema.to_string(), it.clone())).collect())
    }

    fn row(
        &mut self,
        Snapshot { task, binding }: &Snapshot<'t>,
        _: &Snapshot<'t>,
        document: &[u8],
        _: &[Alteration],
    ) -> anyhow::Result<()> {
        let check = self.check.get_or_insert_with(|| DocumentCheck::new(binding));
        self.replies.document(task.index, &check.admit(document)?)
    }

    /// Flow holds documents until a checkpoint comes, so it gets one even if there is no position to save.
    fn checkpoint(
        &mut self,
        Snapshot { task, .. }: &Snapshot<'t>,
        _: &TableName,
        bookmark: Option<&Bookmark>,
    ) -> anyhow::Result<()> {
        self.replies
            .checkpoint(&bookmark.map_or(json!({}), |it| task.slot.patch(it, &self.database)))
    }

    /// The next checkpoint would commit the rows of half a page, and a later run repeat them.
    fn recover(&mut self, _: &Snapshot<'t>, _: &anyhow::Error) -> anyhow::Result<Recovery> {
        Ok(if self.replies.has_uncommitted() { Recovery::Stop } else { Recovery::Continue })
    }

    fn end(
        &mut self,
        snapshot: &Snapshot<'t>,
        Outcome { rows, failure }: Outcome<'_>,
    ) -> anyhow::Result<()> {
        self.check = None;
        if failure.is_none() {
            info!(
                "{} is finished, with {} in this run",
                snapshot.binding.name(),
                counted(rows, "row")
            );
        }
        Ok(())
    }
}
