//! Replaces one file, so that a reader sees either all of the old contents or all of the new.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

const PREFIX: &str = ".sql-discover-";
const TAG_LENGTH: usize = 6;

/// The paths of this process's drafts.
static UNFINISHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// A temporary file beside the one that it is to replace. Dropping the draft removes it.
///
/// It is locked while it is open, so a draft without a lock is one that a killed run left.
pub struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Drop for Draft {
    fn drop(&mut self) {
        if unfinished().remove(&self.path) {
            // The next run removes what stays.
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Draft {
    /// Also returns the open file, to be filled and then given to [`Self::finish`].
    pub fn beside(target: &Path) -> io::Result<(Self, File)> {
        // Replacing a symbolic link would cut it from the file that it points to.
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
        let existing = fs::metadata(&target).ok();
        let folder = target.parent().unwrap_or(&target);
        Self::remove_abandoned(folder);
        loop {
            let (file, path) = tempfile::Builder::new()
                .prefix(&format!("{PREFIX}D"))
                .rand_bytes(TAG_LENGTH - 1)
                .permissions(Permissions::from_mode(mode_for(existing.as_ref())))
                .tempfile_in(folder)?
                .keep()?;
            unfinished().insert(path.clone());
            let draft = Self { path, target: target.clone() };
            // Where there are no locks, no draft passes for abandoned either.
            let _ = file.lock();
            // Another run may have removed it in the moment before the lock.
            if draft.path.exists() {
                existing.iter().try_for_each(|existing| copy_access(existing, &file))?;
                return Ok((draft, file));
            }
        }
    }

    /// Removes this process's drafts, when it is about to exit on a signal.
    pub fn remove_unfinished() {
        for path in std::mem::take(&mut *unfinished()) {
            let _ = fs::remove_file(path);
        }
    }

    /// Looks through each folder only once, since one can hold 100,000 files.
    pub fn remove_abandoned(folder: &Path) {
        static SEEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
        if !SEEN.lock().is_ok_and(|mut seen| seen.insert(folder.into())) {
            return;
        }
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if is_draft(&entry.file_name())
                && entry.file_type().is_ok_and(|kind| kind.is_file())
                && let Ok(file) = File::open(entry.path())
                && file.try_lock().is_ok()
            {
                // It may be another user's, and it does no harm.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn finish(self, file: &File) -> io::Result<()> {
        file.sync_all()?;
        fs::rename(&self.path, &self.target)?;
        unfinished().remove(&self.path);
        Ok(())
    }
}

/// The capital tells a draft from a user's own file, such as `.sql-discover-backup`.
fn is_draft(name: &OsStr) -> bool {
    name.as_encoded_bytes().strip_prefix(PREFIX.as_bytes()).is_some_and(|tag| {
        tag.len() == TAG_LENGTH
            && tag.iter().all(u8::is_ascii_alphanumeric)
            && tag.iter().any(u8::is_ascii_uppercase)
    })
}

/// A file can hold passwords, so its draft is never more open than it is, even for a moment.
pub(super) fn mode_for(existing: Option<&Metadata>) -> u32 {
    existing.map_or(0o666, MetadataExt::mode)
}

/// Gives a draft the permissions of its file, and the owner and group as far as we may.
pub(super) fn copy_access(existing: &Metadata, draft: &File) -> io::Result<()> {
    // Only root may give a file away, but any member may keep its group.
    let _ = fchown(draft, Some(existing.uid()), Some(existing.gid()))
        .or_else(|_| fchown(draft, None, Some(existing.gid())));
    draft.set_permissions(existing.permissions())
}
