//! Where rows go: one stream for all tables, or a file for each. With a state, it keeps that in step.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use discovery_core::TableName;
use discovery_core::rows::{Bookmark, Step};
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
}

impl Files {
    fn of(&self, table: &TableName) -> PathBuf {
        self.folder.join(self.names.of(table, "jsonl"))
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
    ) -> anyhow::Result<Self> {
        fs::create_dir_all(path)
            .with_context(|| format!("cannot make the folder {}", path.display()))?;
        let files = Files { folder: path.into(), names: FileNames::new(tables.clone()) };
        if let Some(state) = &mut state {
            for table in tables {
                state.reconcile(&files.of(table), state.bookmark(table)?.is_some())?;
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

    pub async fn begin(&mut self, table: &TableName) -> anyhow::Result<()> {
        match self.files.as_ref().map(|files| files.of(table)) {
            Some(path) => self.open(Some(&path)).await,
            None => Ok(()),
        }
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

    /// A table's own file is replaced only if the table was read whole.
    pub fn end(&mut self, is_whole: bool) -> anyhow::Result<()> {
        if self.files.is_some() { self.close(is_whole) } else { Ok(()) }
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
