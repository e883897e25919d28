//! Replaces one file, so that a reader sees either all of the old contents or all of the new.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// A temporary file beside the one that it is to replace. Dropping the draft removes it.
pub struct Draft {
    path: TempPath,
    target: PathBuf,
}

impl Draft {
    /// Also returns the open file, to be filled and then given to [`Self::finish`].
    pub fn beside(target: &Path) -> io::Result<(Self, File)> {
        // Replacing a symbolic link would cut it from the file that it points to.
        let target = fs::canonicalize(target).or_else(|_| std::path::absolute(target))?;
        let existing = fs::metadata(&target).ok();
        let (file, path) = tempfile::Builder::new()
            .prefix(".sql-discover-")
            .permissions(Permissions::from_mode(mode_for(existing.as_ref())))
            .tempfile_in(target.parent().unwrap_or(&target))?
            .into_parts();
        existing.iter().try_for_each(|existing| copy_access(existing, &file))?;
        Ok((Self { path, target }, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn finish(self, file: &File) -> io::Result<()> {
        file.sync_all()?;
        Ok(self.path.persist(self.target)?)
    }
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
