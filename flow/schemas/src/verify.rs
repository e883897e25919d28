//! Checks the rows of every table against its binding.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use discovery_core::backend::Snapshot;
use discovery_core::{Merger, Session, Table, TableName};
use flow_binding::{Binding, Envelope};
use row_reader::{
    Alteration, Bookmark, InexactKey, Layout, Outcome, ReadableTables, Recovery, Request, Run,
    Selection, Sink, Subject,
};
use serde_json::Value;
use tracing::warn;

use crate::saved::SavedBindings;
use crate::verification::{Verifier, Violation};

const EXACT_KEY: &str = "exactKey";
/// The rule that a table breaks if it has a saved binding, and is gone or cannot be read.
pub const READABLE_TABLE: &str = "readableTable";

pub struct Verification<R> {
    envelope: Arc<Envelope>,
    /// Without these, each table is checked against a fresh binding.
    saved: Option<SavedBindings>,
    merger: Arc<Merger>,
    report: R,
    /// Compiling a schema costs more than finding that a table is empty, so it waits for a row.
    verifier: Option<Verifier>,
    inexact_key: Option<Violation>,
    has_columns: bool,
    /// How many have been checked.
    pub tables: u64,
    pub rows: u64,
}

impl<R: FnMut(&TableName, &Violation, u64) -> io::Result<()> + Send> Verification<R> {
    /// `report` gets each violation, with its table and how many rows have it.
    pub fn new(envelope: Arc<Envelope>, saved: Option<SavedBindings>, report: R) -> Self {
        let (merger, verifier, inexact_key) = Default::default();
        Self {
            envelope,
            saved,
            merger,
            report,
            verifier,
            inexact_key,
            has_columns: false,
            tables: 0,
            rows: 0,
        }
    }

    /// Checks up to `limit` rows of each table.
    pub async fn run(&mut self, session: &Session, limit: u64) -> anyhow::Result<()> {
        // Each member has a binding of its own.
        let (mut run, mut subjects) = (Run::new(session), Vec::new());
        let tables = ReadableTables::discover(session).await?;
        self.merger = tables.merger;
        for subject in tables.subjects {
            match subject {
                Subject::Logical { table, .. } => {
                    table.shortfall().into_iter().for_each(|it| run.failures.record(it.into()));
                    subjects.extend(table.members.iter().cloned().map(Subject::Named))
                }
                table => subjects.push(table),
            }
        }
        if let Some(saved) = &self.saved {
            for unbound in subjects.extract_if(.., |it| !saved.contains(it.name())) {
                warn!("{} is not checked: it has no saved binding", unbound.name());
            }
        }
        let request =
            |it: Subject| Request { limit: Some(limit), ..Request::new(it.name().clone(), it) };
        run.read(subjects.into_iter().map(request), self).await?;

        anyhow::ensure!(
            self.has_columns || self.tables == 0 || !session.source().filter.excludes_any_column(),
            "nothing was checked, because every column is excluded; correct exclude_column_patterns"
        );

        let unread = self.saved.iter().flat_map(SavedBindings::tables);
        for table in unread.filter(|it| session.source().filter.includes_name(it)) {
            (self.report)(
                table,
                &Violation { column: String::new(), rule: READABLE_TABLE.into() },
                0,
            )?;
        }
        Ok(())
    }
}

/// What a table's documents must be like.
pub struct Expectation {
    binding: Binding,
    key: Vec<String>,
    schema: Value,
}

impl Selection for Expectation {
    fn table(&self) -> &Table {
        self.binding.table()
    }

    fn layout(&self) -> Layout<'_> {
        self.binding.layout()
    }
}

impl<R: FnMut(&TableName, &Violation, u64) -> io::Result<()> + Send> Sink for Verification<R> {
    type Entry = TableName;
    type Selection = Expectation;
    /// Each row is judged by itself.
    const SNAPSHOT: Snapshot = Snapshot::Page;

    fn select(&mut self, name: &TableName, table: Table) -> anyhow::Result<Expectation> {
        self.merger.check_grants(&table)?;
        self.has_columns |= table.columns().next().is_some();
        let mut binding = Binding::new(table, self.envelope.clone());
        let (key, schema) = match self.saved.as_mut().map(|it| it.take(name)).transpose()?.flatten()
        {
            Some(saved) => saved,
            None => (binding.key(), serde_json::to_value(binding.document_schema())?),
        };
        // A key column that is gone shows as a violation of the schema.
        binding.impose_key(&key);
        Ok(Expectation { binding, key, schema })
    }

    fn row(
        &mut self,
        _: &TableName,
        Expectation { key, schema, .. }: &Expectation,
        document: &[u8],
        _: &[Alteration],
    ) -> anyhow::Result<()> {
        match &mut self.verifier {
            Some(verifier) => verifier,
            None => self.verifier.insert(Verifier::new(schema, key)?),
        }
        .check(document)
    }

    fn retract(&mut self, _: &TableName, _: &TableName, _: &Bookmark) -> anyhow::Result<bool> {
        self.verifier = None;
        Ok(true)
    }

    fn recover(&mut self, table: &TableName, error: &anyhow::Error) -> anyhow::Result<Recovery> {
        let Some(InexactKey { column }) = error.downcast_ref() else {
            return Ok(Recovery::Continue);
        };
        warn!("{table} is checked only up to the first key value that cannot be written exactly");
        self.inexact_key = Some(Violation { column: column.clone(), rule: EXACT_KEY.into() });
        Ok(Recovery::Handled)
    }

    fn end(
        &mut self,
        table: &TableName,
        Outcome { rows, failure }: Outcome<'_>,
    ) -> anyhow::Result<()> {
        let mut found: BTreeMap<_, _> =
            self.verifier.take().map(Verifier::finish).unwrap_or_default();
        found.extend(self.inexact_key.take().map(|violation| (violation, 1)));
        self.tables += u64::from(failure.is_none());
        self.rows += rows;
        Ok(found.iter().try_for_each(|(violation, &rows)| (self.report)(table, violation, rows))?)
    }
}
