//! One attempt to read all tables under one snapshot.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::sync::Arc;

use anyhow::Context;
use discovery_core::backend::{PageSize, ScratchFile, Snapshot};
use discovery_core::{Table, TableName};
use itertools::Itertools;
use row_reader::{Alteration, Bookmark, KeyRange, Outcome, Recovery, Sink, Start};
use tracing::warn;

use super::Totals;
use super::folder::Folder;
use super::inventory::{Inventory, Source};
use super::manifest::{self, Changes, Kind, TableCopy};
use super::naming::FolderNames;
use super::update::Update;

pub struct Attempt<'r> {
    pub mirror: &'r Folder,
    pub names: &'r FolderNames<'r>,
    pub page_size: PageSize,
    pub is_check: bool,
    pub on_progress: &'r (dyn Fn(&Totals) + Sync),
    pub totals: &'r mut Totals,
    /// The columns that must be text, which this attempt adds to.
    pub unfit: &'r mut HashMap<TableName, Vec<String>>,
    pub staged: HashMap<TableName, Vec<TableCopy>>,
    pub current: Option<Update<'r>>,
    pub paused: HashMap<TableName, Update<'r>>,
    pub results: Results,
}

#[derive(Default)]
pub struct Results {
    pub changes: Changes,
    pub failed: HashSet<TableName>,
    /// How many tables have had their turn, whatever came of it.
    pub ended: usize,
    /// Whether a table has to be read again with other types.
    pub is_provisional: bool,
    /// The tables that have lost a column, with that column.
    pub narrowed: BTreeMap<TableName, String>,
    /// The columns of updated tables that are text although their type is another.
    pub text_columns: Vec<String>,
}

impl Results {
    /// The copy stays as it was.
    pub fn hold_back(&mut self, copy: &TableName, totals: &mut Totals) {
        self.changes.remove(copy);
        self.failed.insert(copy.clone());
        totals.updated.retain(|(name, _)| name != copy);
    }
}

impl Sink for Attempt<'_> {
    type Entry = (TableName, Option<Kind>);
    type Selection = Source;
    const SNAPSHOT: Snapshot = Snapshot::Run;

    fn is_resumable(&self) -> bool {
        false
    }

    fn select(&mut self, (name, kind): &Self::Entry, table: Table) -> anyhow::Result<Source> {
        let place = (self.names.of(name), kind.unwrap_or(Kind::of(table.kind)));
        let staged = self.staged.remove(name).unwrap_or_default();
        let unfit = self.unfit.get(name).map_or(&[][..], Vec::as_slice);
        let inventory = Inventory::take(self.mirror, &table, place, &staged, unfit)?;
        if let Some(path) = inventory.damaged.first().filter(|_| !self.is_check) {
            warn!("{} is missing or has been changed, so its rows are read again", path.display());
        }
        Ok(Source { table, inventory: inventory.into() })
    }

    fn select_member(
        &mut self,
        _: &Self::Entry,
        whole: &Source,
        table: Table,
    ) -> anyhow::Result<Source> {
        Ok(Source { table, inventory: Arc::clone(&whole.inventory) })
    }

    fn begin(&mut self, _: &Self::Entry, whole: &Source, _: Start<'_>) -> anyhow::Result<()> {
        let mirror = (!self.is_check).then_some(self.mirror);
        self.current = Some(Update::new(mirror, whole.inventory.clone(), self.page_size));
        Ok(())
    }

    fn pause(&mut self, (name, _): &Self::Entry) -> anyhow::Result<()> {
        self.write(Update::pause)?;
        self.paused.extend(self.current.take().map(|update| (name.clone(), update)));
        Ok(())
    }

    fn unpause(&mut self, (name, _): &Self::Entry) -> anyhow::Result<()> {
        self.current = self.paused.remove(name);
        Ok(())
    }

    fn row(
        &mut self,
        _: &Self::Entry,
        source: &Source,
        document: &[u8],
        _: &[Alteration],
    ) -> anyhow::Result<()> {
        self.totals.rows += 1;
        self.totals.bytes += document.len() as u64;
        self.write(|update| update.add_row(source.tenant(), document))
    }

    fn large_row(&mut self, source: &Source, document: &ScratchFile) -> anyhow::Result<()> {
        self.totals.rows += 1;
        self.totals.bytes += document.size();
        self.write(|update| update.add_large_row(source.tenant(), document))
    }

    fn checkpoint(
        &mut self,
        _: &Self::Entry,
        _: &TableName,
        _: Option<&Bookmark>,
    ) -> anyhow::Result<()> {
        (self.on_progress)(self.totals);
        Ok(())
    }

    fn end_range(&mut self, source: &Source, range: &KeyRange) -> anyhow::Result<()> {
        self.write(|update| update.end_piece(source.tenant(), Some(range.clone())))
    }

    fn keep_ranges(&mut self, source: &Source, indexes: &[usize]) {
        self.current.iter_mut().for_each(|update| update.keep(source, indexes));
    }

    fn retract(
        &mut self,
        _: &Self::Entry,
        table: &TableName,
        _: &Bookmark,
    ) -> anyhow::Result<bool> {
        self.write(|update| update.retract(table)).map(|()| true)
    }

    fn withdraw(&mut self, copy: &TableName, _: &TableName) {
        self.results.hold_back(copy, self.totals);
    }

    /// Nothing more is staged, or the rows that a failed member has left over would pass for the next member's.
    fn recover(&mut self, _: &Self::Entry, _: &anyhow::Error) -> anyhow::Result<Recovery> {
        self.current = None;
        Ok(Recovery::Continue)
    }

    fn end(&mut self, (name, _): &Self::Entry, outcome: Outcome<'_>) -> anyhow::Result<()> {
        self.results.failed.extend(outcome.failure.map(|_| name.clone()));
        if let Some(update) = self.current.take().filter(|_| !self.results.failed.contains(name)) {
            match update.unfit().cloned().collect_vec() {
                unfit if unfit.is_empty() => {
                    self.accept(update).with_context(|| self.mirror.cannot_write())?
                }
                unfit => {
                    self.unfit.entry(name.clone()).or_default().extend(unfit);
                    self.results.is_provisional = true;
                }
            }
        }
        self.results.ended += 1;
        Ok(())
    }
}

impl<'a> Attempt<'a> {
    fn write<E: Into<anyhow::Error>>(
        &mut self,
        step: impl FnOnce(&mut Update<'a>) -> Result<(), E>,
    ) -> anyhow::Result<()> {
        let outcome = self.current.as_mut().map_or(Ok(()), step);
        outcome.map_err(|error| error.into().context(self.mirror.cannot_write()))
    }

    fn accept(&mut self, update: Update<'_>) -> io::Result<()> {
        let Inventory { copy, damaged, text_columns, missing_column, .. } =
            &*update.inventory.clone();
        self.results.narrowed.extend(missing_column.clone().map(|it| (copy.name.clone(), it)));
        let old = self.mirror.manifest.copy_of(&copy.name);
        let difference = match old {
            None => Some("it has no copy"),
            Some(old) if old.fields != copy.fields => Some("its columns have changed"),
            Some(_) if !damaged.is_empty() => {
                Some("one of its files is missing or has been changed")
            }
            Some(old) => (manifest::checksum(old.pieces()) != update.checksum())
                .then_some("its rows have changed"),
        };
        match difference {
            None => self.totals.unchanged += 1,
            Some(difference) => {
                self.totals.updated.push((copy.name.clone(), difference));
                self.results
                    .text_columns
                    .extend(text_columns.iter().map(|it| format!("{it:?} of {}", copy.name)));
            }
        }
        if !self.is_check {
            let new = update.finish(self.mirror)?;
            self.results
                .changes
                .extend((old != Some(&new)).then(|| (copy.name.clone(), Some(new))));
        }
        Ok(())
    }
}
