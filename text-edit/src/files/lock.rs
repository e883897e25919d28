//! Keeps a second job off a catalog.
//!
//! The lock is on the root file itself, so it leaves nothing behind and ends with the process.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, bail};

#[derive(Default)]
pub struct Lock(Vec<File>);

impl Lock {
    /// Locks the file that is now at `path`. Call it again and again, because editors and git replace files.
    pub fn take(&mut self, path: &Path) -> anyhow::Result<()> {
        let cannot_read = || format!("cannot read {}", path.display());
        loop {
            let current = fs::metadata(path).with_context(cannot_read)?;
            let is_current = |file: &File| {
                file.metadata()
                    .is_ok_and(|it| (it.dev(), it.ino()) == (current.dev(), current.ino()))
            };
            self.0.retain(is_current);
            if !self.0.is_empty() {
                return Ok(());
            }
            if !current.is_file() {
                bail!(
                    "{} is not a file; name the catalog's root, such as flow.yaml",
                    path.display()
                );
            }
            self.add(File::open(path).with_context(cannot_read)?)
                .with_context(|| path.display().to_string())?;
        }
    }

    /// Also locks a file that is about to take the root's place.
    pub(super) fn add(&mut self, file: File) -> anyhow::Result<()> {
        match file.try_lock() {
            Ok(()) => self.0.push(file),
            Err(TryLockError::WouldBlock) => {
                bail!("another sync is running on this catalog; wait for it, or stop it")
            }
            Err(TryLockError::Error(error)) => {
                bail!("it cannot be locked ({error}); keep it on a local file system")
            }
        }
        Ok(())
    }
}
