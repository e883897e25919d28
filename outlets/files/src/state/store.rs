//! A state's file: locked for the whole run, and replaced whole at each save.

use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufWriter, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, anyhow, bail, ensure};
use discovery_core::settings::excess;
use serde::Serialize;
use serde::de::DeserializeOwned;
use text_edit::{Draft, write_json_line};

/// The whole file is written each time, so after each save we wait this many times as long as it took.
const WORK_BETWEEN_SAVES: u32 = 20;

pub struct Store {
    pub path: PathBuf,
    /// The file that is now at `path`.
    lock: File,
    /// Whether that file was made only to be locked.
    is_placeholder: bool,
    next_save: Instant,
}

impl Store {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        loop {
            let found = fs::metadata(path).ok();
            ensure!(found.as_ref().is_none_or(fs::Metadata::is_file), "it is not a file; name one");
            let lock = File::options().append(true).create(true).open(path)?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    bail!("another read is using it; wait for that, or stop it")
                }
                outcome => {
                    outcome.context("it cannot be locked; keep it on a local file system")?
                }
            }
            // The run that had the lock may have replaced the file meanwhile.
            let locked = lock.metadata()?;
            if fs::metadata(path).is_ok_and(|it| it.ino() == locked.ino()) {
                let is_placeholder = found.is_none() && locked.len() == 0 && !path.is_symlink();
                return Ok(Self {
                    path: path.into(),
                    lock,
                    is_placeholder,
                    next_save: Instant::now(),
                });
            }
        }
    }

    /// `None` if nothing has been saved yet.
    pub fn load<T: DeserializeOwned>(&self) -> anyhow::Result<Option<T>> {
        let mut text = text_edit::open_text(&self.path)?;
        if text.fill_buf()?.is_empty() {
            return Ok(None);
        }
        // Serde's own message could quote a key.
        serde_json::from_reader(text).map(Some).map_err(|error| {
            anyhow!(
                "{} (line {}, column {}); name another",
                excess(&error)
                    .unwrap_or("it is not a file that this version of read --state wrote"),
                error.line(),
                error.column()
            )
        })
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.next_save
    }

    pub fn save(&mut self, contents: &impl Serialize) -> anyhow::Result<()> {
        let start = Instant::now();
        self.replace(contents)
            .with_context(|| format!("cannot write to {}", self.path.display()))?;
        self.next_save = Instant::now() + start.elapsed() * WORK_BETWEEN_SAVES;
        Ok(())
    }

    fn replace(&mut self, contents: &impl Serialize) -> anyhow::Result<()> {
        // A draft comes locked, so the state is never without a lock.
        let (draft, file) = Draft::beside(&self.path)?;
        crate::claim::mark(&file);
        let mut writer = BufWriter::new(&file);
        write_json_line(&mut writer, contents)?;
        writer.flush()?;
        drop(writer);
        draft.finish(&file)?;
        (self.lock, self.is_placeholder) = (file, false);
        Ok(())
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.is_placeholder {
            // If it stays, it is just an empty state.
            let _ = fs::remove_file(&self.path);
        }
    }
}
