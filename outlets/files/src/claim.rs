//! Keeps one read from writing over the work of another.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;

use anyhow::{bail, ensure};
use discovery_core::filter::Shard;
use rustix::fs::{XattrFlags, fsetxattr, getxattr};

use crate::origin::Origin;

/// The extended attribute of a state, and of each file to which one adds rows.
const HISTORY: &str = "user.sql-discover.history";

/// The length that such a file has once the write in progress is done.
const LENGTH: &str = "user.sql-discover.length";

/// The [`Origin`] of a file in a folder.
const ORIGIN: &str = "user.sql-discover.origin";

/// The shard that has written a file of all its tables.
const SHARD: &str = "user.sql-discover.shard";

/// Takes the answer to a request for a lock. Some file systems have no locks, which is no reason to stop.
pub fn is_held(answer: &Result<(), TryLockError>) -> bool {
    matches!(answer, Err(TryLockError::WouldBlock))
}

pub fn check_lock(answer: &Result<(), TryLockError>, path: &Path) -> anyhow::Result<()> {
    ensure!(
        !is_held(answer),
        "another read is writing to {}; wait for that, or stop it",
        path.display()
    );
    Ok(())
}

/// Refuses a link or a folder at a path that we chose, and the user did not.
pub fn check_kind(path: &Path) -> anyhow::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_symlink() => {
            bail!("{} is a link, which could lead out of the folder; remove it", path.display())
        }
        Ok(found) if !found.is_file() => bail!("{} is not a file; move it away", path.display()),
        _ => Ok(()),
    }
}

/// Opens a file to add to it, and marks it for [`check_replaceable`].
pub fn open_history(path: &Path) -> io::Result<File> {
    let file = File::options().append(true).create(true).open(path)?;
    mark(&file);
    Ok(file)
}

pub fn mark(file: &File) {
    // Not every file system has such attributes.
    let _ = fsetxattr(file, HISTORY, b"1", XattrFlags::empty());
}

pub fn announce_length(file: &File, length: u64) {
    let _ = fsetxattr(file, LENGTH, &length.to_le_bytes(), XattrFlags::empty());
}

/// The most bytes that any run has given a file, if that is known.
pub fn announced_length(path: &Path) -> Option<u64> {
    let mut announced = [0; 8];
    getxattr(path, LENGTH, &mut announced).ok().map(|_| u64::from_le_bytes(announced))
}

pub fn announce_origin(file: &File, origin: &Origin) -> anyhow::Result<()> {
    let _ = fsetxattr(file, ORIGIN, &serde_json::to_vec(origin)?, XattrFlags::empty());
    Ok(())
}

pub fn origin(path: &Path) -> Option<Origin> {
    let mut json = [0; 1024];
    let length = getxattr(path, ORIGIN, &mut json).ok()?;
    serde_json::from_slice(&json[..length]).ok()
}

/// Marks a shard's `draft`, and refuses to let it replace what another shard of its set has written.
pub fn check_shard(draft: &File, path: &Path, shard: Shard) -> anyhow::Result<()> {
    let _ = fsetxattr(draft, SHARD, shard.to_string().as_bytes(), XattrFlags::empty());
    let mut text = [0; 32];
    let length = getxattr(path, SHARD, &mut text).unwrap_or(0);
    match String::from_utf8_lossy(&text[..length]).parse::<Shard>() {
        Ok(other) if other.count == shard.count && other != shard => bail!(
            "{} holds the rows of shard {other}, which would be lost; give each shard a file of its own, or use --output-dir",
            path.display()
        ),
        _ => Ok(()),
    }
}

/// Whether the file system keeps marks, and this file has none.
pub fn is_unmarked(path: &Path) -> bool {
    getxattr(path, HISTORY, &mut [0; 1]) == Err(rustix::io::Errno::NODATA)
}

/// A history holds rows that the database no longer has.
pub fn check_replaceable(path: &Path) -> anyhow::Result<()> {
    ensure!(
        getxattr(path, HISTORY, &mut [0; 1]).is_err(),
        "{} holds the rows of runs with --state, or their positions, which would be lost; name \
         another file, or give read that state, or delete the file to start afresh",
        path.display()
    );
    Ok(())
}
