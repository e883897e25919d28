//! The file of `read --state`: how far each table has been read, and how long that made each output file.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, anyhow, bail, ensure};
use discovery_core::rows::Bookmark;
use discovery_core::{TableName, counted};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use text_edit::Draft;
use tracing::{info, warn};

use crate::input;

const FORMAT_VERSION: u64 = 1;
/// The whole file is written each time, so after each save we wait this many times as long as it took.
const WORK_BETWEEN_SAVES: u32 = 20;

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Contents {
    format_version: u64,
    /// Each table's bookmark, by schema and then name.
    tables: BTreeMap<String, BTreeMap<String, Value>>,
    /// By the file's name, without its folder, so that a folder can be moved.
    files: BTreeMap<String, Extent>,
    /// For each table whose rows go to the file of a logical table, the schema of that.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    merged_into: BTreeMap<String, BTreeMap<String, String>>,
}

/// The part of an output file that the bookmarks account for.
#[derive(Clone, Copy, Deserialize, Serialize)]
struct Extent {
    bytes: u64,
    /// Whether the last run got to the file's end, so that the user may have loaded it and taken it away.
    finished: bool,
}

pub(super) struct State {
    path: PathBuf,
    contents: Contents,
    /// The file that is now at `path`, locked.
    lock: File,
    next_save: Instant,
    /// The files that lack the rows of earlier runs.
    continuations: Vec<PathBuf>,
}

impl State {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let open = || {
            let lock = lock(path)?;
            let (contents, continuations) = (read(path)?, Vec::new());
            Ok(Self { path: path.into(), contents, lock, next_save: Instant::now(), continuations })
        };
        open().map_err(|error: anyhow::Error| {
            error.context(format!("cannot use the state in {}", path.display()))
        })
    }

    pub fn bookmark(&self, table: &TableName) -> anyhow::Result<Option<Bookmark>> {
        let saved = self.contents.tables.get(&*table.schema).and_then(|it| it.get(&*table.table));
        saved.map(Bookmark::parse).transpose().with_context(|| {
            format!(
                "cannot go on from the position of {table} in {}; remove it there to start afresh",
                self.path.display()
            )
        })
    }

    /// A table that joins or leaves a logical one starts afresh, since its earlier rows are in another file.
    pub fn note_merge(&mut self, table: &TableName, into: Option<&str>) {
        let Contents { tables, merged_into, .. } = &mut self.contents;
        let before = match into {
            Some(into) => (merged_into.entry(table.schema.to_string()).or_default())
                .insert(table.table.to_string(), into.into()),
            None => merged_into.get_mut(&*table.schema).and_then(|it| it.remove(&*table.table)),
        };
        if before.as_deref() != into {
            tables.get_mut(&*table.schema).and_then(|it| it.remove(&*table.table));
        }
    }

    /// Call this for each output file before any is written. It settles how much of the file to
    /// keep. `has_rows` says whether any table that goes there has a bookmark.
    pub fn reconcile(&mut self, path: &Path, has_rows: bool) -> anyhow::Result<()> {
        let metadata = fs::metadata(path).ok();
        let length = metadata.as_ref().map_or(0, fs::Metadata::len);
        let is_device = metadata.is_some_and(|it| !it.is_file());
        let extent = self.contents.files.get(&name_of(path));
        if has_rows && !is_device && length == 0 && extent.is_none_or(|it| it.bytes > 0) {
            self.continuations.push(path.into());
        }
        let bytes = match extent {
            _ if !has_rows || is_device => 0,
            // The user may have changed it since, and what is there is theirs.
            Some(Extent { finished: true, .. }) | None => length,
            Some(&Extent { bytes, .. }) if bytes <= length => bytes,
            Some(_) => bail!(
                "{} has lost rows that an interrupted run wrote; put it back, or delete {} to start afresh",
                path.display(),
                self.path.display()
            ),
        };
        if bytes < length && has_rows {
            info!("{} is cut back to its last saved row, and goes on from there", path.display());
        }
        self.note_length(path, bytes, false);
        Ok(())
    }

    /// Call this once all files are reconciled.
    pub fn begin(&mut self) -> anyhow::Result<()> {
        if let Some(example) = self.continuations.first() {
            warn!(
                "earlier runs put their rows elsewhere, so {}, such as {}, will get only later rows; \
                 to get all, delete {}",
                counted(self.continuations.len(), "file"),
                example.display(),
                self.path.display()
            );
        }
        self.save(|| Ok(()))
    }

    pub fn length_of(&self, path: &Path) -> u64 {
        self.contents.files.get(&name_of(path)).map_or(0, |extent| extent.bytes)
    }

    pub fn note_length(&mut self, path: &Path, bytes: u64, finished: bool) {
        self.contents.files.insert(name_of(path), Extent { bytes, finished });
    }

    pub fn note(&mut self, table: &TableName, bookmark: &Bookmark) -> anyhow::Result<()> {
        let schema = self.contents.tables.entry(table.schema.to_string()).or_default();
        schema.insert(table.table.to_string(), serde_json::to_value(bookmark)?);
        Ok(())
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.next_save
    }

    /// `secure` must put every row that has been noted out of a crash's reach.
    pub fn save(&mut self, secure: impl FnOnce() -> io::Result<()>) -> anyhow::Result<()> {
        secure()?;
        let start = Instant::now();
        self.replace_file().with_context(|| format!("cannot write to {}", self.path.display()))?;
        self.next_save = Instant::now() + start.elapsed() * WORK_BETWEEN_SAVES;
        Ok(())
    }

    fn replace_file(&mut self) -> anyhow::Result<()> {
        let (draft, file) = Draft::beside(&self.path)?;
        file.lock()?;
        let mut writer = BufWriter::new(&file);
        crate::output::write_json_line(&mut writer, &self.contents)?;
        writer.flush()?;
        drop(writer);
        draft.finish(&file)?;
        self.lock = file;
        Ok(())
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn lock(path: &Path) -> anyhow::Result<File> {
    loop {
        ensure!(fs::metadata(path).map_or(true, |it| it.is_file()), "it is not a file; name one");
        let file = File::options().append(true).create(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another read is using it; wait for that, or stop it")
            }
            outcome => outcome.context("it cannot be locked; keep it on a local file system")?,
        }
        // The run that had the lock may have replaced the file meanwhile.
        if file.metadata()?.ino() == fs::metadata(path)?.ino() {
            return Ok(file);
        }
    }
}

fn read(path: &Path) -> anyhow::Result<Contents> {
    let mut text = input::open(path)?;
    if text.fill_buf()?.is_empty() {
        return Ok(Contents { format_version: FORMAT_VERSION, ..Contents::default() });
    }
    // Serde's own message could quote a key.
    let contents: Contents = serde_json::from_reader(text).map_err(|error| {
        anyhow!(
            "it is not a file that this version of read --state wrote (line {}, column {}); name \
             another, or delete it to start afresh",
            error.line(),
            error.column()
        )
    })?;
    ensure!(
        contents.format_version <= FORMAT_VERSION,
        "it has version {}, which is newer than this program; upgrade sql-discover",
        contents.format_version
    );
    Ok(contents)
}
