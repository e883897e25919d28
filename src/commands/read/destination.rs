//! Where rows go: one stream for all tables, or a file for each. With a state, it keeps that in step.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use discovery_core::rows::{Bookmark, Step};
use discovery_core::{Merger, TableName};
use itertools::Itertools;

use super::state::State;
use crate::file_names::FileNames;
use crate::output::Output;

pub(super) struct Destination {
    /// `None` for one stream.
    files: Option<Files>,
    /// The output that is open, and its path unless it is standard output.
    current: Option<(Output, Option<PathBuf>)>,
    state: Option<State>,
}

struct Files {
    folder: PathBuf,
    names: FileNames,
    merger: Arc<Merger>,
    /// The file that a failure has left unfinished. No further rows may go there.
    abandoned: Option<PathBuf>,
}

impl Files {
    fn of(&self, table: &TableName) -> PathBuf {
        self.folder.join(self.names.of(self.merger.outer_name(table), "jsonl"))
    }
}

impl Destination {
    pub async fn one_stream<'t>(
        path: Option<&Path>,
        mut state: Option<State>,
        tables: impl Iterator<Item = &'t TableName>,
    ) -> anyhow::Result<Self> {
        if let Some((state, path)) = state.as_mut().zip(path) {
            let mut bookmarks = tables.map(|table| state.bookmark(table)).flatten_ok();
            let has_rows = bookmarks.next().transpose()?.is_some() || state.length_of(path) > 0;
            state.reconcile(path, has_rows)?;
            state.begin()?;
        }
        let mut destination = Self { files: None, current: None, state };
        destination.open(path).await?;
        Ok(destination)
    }

    pub fn folder<'t>(
        path: &Path,
        mut state: Option<State>,
        tables: impl Iterator<Item = &'t TableName> + Clone,
        merger: &Arc<Merger>,
    ) -> anyhow::Result<Self> {
        fs::create_dir_all(path)
            .with_context(|| format!("cannot make the folder {}", path.display()))?;
        let names = FileNames::new(tables.clone().map(|table| merger.outer_name(table)).dedup());
        let files = Files { folder: path.into(), names, merger: merger.clone(), abandoned: None };
        if let Some(state) = &mut state {
            for table in tables.clone() {
                state.note_merge(table, merger.logical_of(table).map(|it| &*it.name().schema));
            }
            for (file, tables) in &tables.chunk_by(|table| files.of(table)) {
                let bookmark = tables.map(|table| state.bookmark(table)).flatten_ok().next();
                state.reconcile(&file, bookmark.transpose()?.is_some())?;
            }
            state.begin()?;
        }
        Ok(Self { files: Some(files), current: None, state })
    }

    async fn open(&mut self, path: Option<&Path>) -> anyhow::Result<()> {
        let output = match path.zip(self.state.as_ref()) {
            Some((path, state)) => Output::continuing(path, state.length_of(path))?,
            None => Output::file_or_stdout(path).await?,
        };
        self.current = Some((output, path.map(PathBuf::from)));
        Ok(())
    }

    /// How far earlier runs got with the table.
    pub fn bookmark(&self, table: &TableName) -> anyhow::Result<Option<Bookmark>> {
        self.state.as_ref().map_or(Ok(None), |state| state.bookmark(table))
    }

    /// Returns false if the table is to be skipped, because its file is one that cannot be finished.
    pub async fn begin(&mut self, table: &TableName) -> anyhow::Result<bool> {
        let Some(files) = &self.files else { return Ok(true) };
        let path = Some(files.of(table));
        if files.abandoned == path {
            return Ok(false);
        }
        if self.current.as_ref().is_none_or(|(_, open)| *open != path) {
            // It is still open if its last tables have vanished meanwhile.
            self.close(true)?;
            self.open(path.as_deref()).await?;
        }
        Ok(true)
    }

    pub fn take(&mut self, table: &TableName, step: Step<'_>) -> anyhow::Result<()> {
        let (output, path) = self.current.as_mut().context("no table has begun")?;
        match (step, &mut self.state) {
            (Step::Row(document, _), _) => {
                let writer = output.writer();
                writer.write_all(document)?;
                writer.write_all(b"\n")?;
            }
            (Step::Progress(Some(bookmark)), Some(state)) => {
                state.note(table, bookmark)?;
                if let Some(path) = path {
                    state.note_length(path, output.length(), false);
                }
                if state.is_due() {
                    state.save(|| output.secure())?;
                }
            }
            (Step::Progress(_), _) => {}
        }
        Ok(())
    }

    /// A file in a folder is replaced only if all of its tables were read whole. `next` is the table that follows.
    pub fn end(
        &mut self,
        table: &TableName,
        is_whole: bool,
        next: Option<&TableName>,
    ) -> anyhow::Result<()> {
        let Some(files) = &mut self.files else { return Ok(()) };
        if !is_whole {
            files.abandoned = Some(files.of(table));
        } else if next
            .is_some_and(|next| files.merger.outer_name(next) == files.merger.outer_name(table))
        {
            return Ok(());
        }
        self.close(is_whole)
    }

    pub fn finish(mut self, is_whole: bool) -> anyhow::Result<()> {
        self.close(is_whole)?;
        self.state.map_or(Ok(()), |mut state| state.save(|| Ok(())))
    }

    fn close(&mut self, is_whole: bool) -> anyhow::Result<()> {
        let Some((mut output, path)) = self.current.take() else { return Ok(()) };
        if let Some(state) = &mut self.state {
            // If this fails, the positions that were noted since the last save must never be saved.
            if let Err(error) = output.secure() {
                self.state = None;
                return Err(error.into());
            }
            path.iter()
                .filter(|_| is_whole)
                .for_each(|it| state.note_length(it, output.length(), true));
        }
        if is_whole || path.is_none() {
            output.finish()?;
        }
        Ok(())
    }
}
