//! Replaces several files as one.
//!
//! Each new text is first written beside its file, as a draft. Then a journal names them all, and
//! from there on the change will be completed, if not by this run then by the next.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Lock;
use super::draft::{copy_access, mode_for};

const JOURNAL_VERSION: u32 = 1;

/// A file that a run relied on.
pub struct Replacement {
    pub path: PathBuf,
    /// `None` if there was no such file.
    pub before: Option<Vec<u8>>,
    /// `None` if it stays as it is.
    pub after: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    format_version: u32,
    files: Vec<Pending>,
}

/// The texts are known by their SHA-256.
#[derive(Serialize, Deserialize)]
struct Pending {
    /// Relative to the catalog's folder, which may be mounted elsewhere next time.
    path: PathBuf,
    before: Option<String>,
    after: String,
}

pub struct Journal {
    root: PathBuf,
    folder: PathBuf,
    path: PathBuf,
}

impl Journal {
    /// `root` has its symbolic links resolved.
    pub fn of(root: &Path) -> Self {
        Self {
            root: root.into(),
            folder: root.parent().unwrap_or(root).into(),
            path: beside(root, "journal"),
        }
    }

    pub fn is_pending(&self) -> bool {
        self.path.exists()
    }

    pub fn commit(&self, files: &[Replacement], lock: &mut Lock) -> anyhow::Result<()> {
        // A run that was killed before its journal was written leaves drafts, which are of no use.
        let discard_drafts = || {
            files
                .iter()
                .map(|file| &file.path)
                .chain([&self.path])
                .for_each(|path| drop(fs::remove_file(draft_of(path))))
        };
        discard_drafts();
        if files.iter().all(|file| file.after.is_none()) {
            return Ok(());
        }
        let record = self.prepare(files).inspect_err(|_| discard_drafts())?;
        self.complete(&record, lock)
    }

    fn prepare(&self, files: &[Replacement]) -> anyhow::Result<Record> {
        let mut record = Record { format_version: JOURNAL_VERSION, files: Vec::new() };
        for Replacement { path, before, after } in files {
            let Some(after) = after else { continue };
            write_draft(path, after)?;
            record.files.push(Pending {
                path: pathdiff::diff_paths(path, &self.folder).unwrap_or_else(|| path.clone()),
                before: before.as_deref().map(digest),
                after: digest(after),
            });
        }
        write_draft(&self.path, &serde_json::to_vec(&record)?)?;
        for Replacement { path, before, .. } in files {
            ensure!(
                read_if_present(path)? == *before,
                "{} was changed during the run, so nothing was written; run it again",
                path.display()
            );
        }
        promote(&self.path)?;
        Ok(record)
    }

    /// Finishes what an interrupted run began. Returns whether there was any such thing.
    pub fn recover(&self, lock: &mut Lock) -> anyhow::Result<bool> {
        let Some(bytes) = read_if_present(&self.path)? else { return Ok(false) };
        let record = serde_json::from_slice(&bytes)
            .ok()
            .filter(|record: &Record| record.format_version <= JOURNAL_VERSION);
        let record = record.with_context(|| {
            format!(
                "{} is damaged, or from a newer sql-discover; upgrade, or check the catalog \
                 and delete it",
                self.path.display()
            )
        })?;
        self.complete(&record, lock).map(|()| true)
    }

    fn complete(&self, record: &Record, lock: &mut Lock) -> anyhow::Result<()> {
        let mut remaining = Vec::new();
        for Pending { path, before, after } in &record.files {
            let path = self.folder.join(path);
            let current = read_if_present(&path)?.as_deref().map(digest);
            let draft = read_if_present(&draft_of(&path))?.as_deref().map(digest);
            if current.as_ref() == Some(after) {
                continue;
            }
            ensure!(
                current == *before && draft.as_ref() == Some(after),
                "an interrupted run cannot be completed, because {} was changed since; check the \
                 files that {} names, or restore them from git, and then delete that journal",
                path.display(),
                self.path.display()
            );
            remaining.push(path);
        }
        for path in remaining {
            if path == self.root {
                lock.add(File::open(draft_of(&path))?)?;
            }
            promote(&path)?;
        }
        Ok(fs::remove_file(&self.path)?)
    }
}

fn beside(path: &Path, role: &str) -> PathBuf {
    path.with_file_name(format!(
        ".{}.sql-discover-{role}",
        path.file_name().unwrap_or_default().display()
    ))
}

fn draft_of(path: &Path) -> PathBuf {
    beside(path, "draft")
}

fn write_draft(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || {
        path.parent().into_iter().try_for_each(fs::create_dir_all)?;
        let existing = fs::metadata(path).ok();
        let mode = mode_for(existing.as_ref());
        let mut draft =
            File::options().write(true).create_new(true).mode(mode).open(draft_of(path))?;
        existing.iter().try_for_each(|existing| copy_access(existing, &draft))?;
        draft.write_all(bytes)?;
        draft.sync_all().and_then(|()| sync_folder(path))
    };
    write()
        .with_context(|| format!("cannot write beside {}, so nothing was changed", path.display()))
}

fn promote(path: &Path) -> anyhow::Result<()> {
    let replaced = fs::rename(draft_of(path), path).and_then(|()| sync_folder(path));
    replaced.with_context(|| {
        format!(
            "cannot replace {}; fix that, and the next run will complete the change",
            path.display()
        )
    })
}

fn sync_folder(of: &Path) -> io::Result<()> {
    File::open(of.parent().unwrap_or(of))?.sync_all()
}

pub fn read_if_present(path: &Path) -> anyhow::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

fn digest(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 3] = ["flow.yaml", "other.yaml", "new.json"];

    /// Leaves a folder as a run does that is killed after so many renames.
    fn interrupted(renames: usize) -> (tempfile::TempDir, Journal) {
        let folder = tempfile::tempdir().unwrap();
        let files = NAMES.map(|name| {
            let (path, before) =
                (folder.path().join(name), (name != "new.json").then(|| b"old".to_vec()));
            if let Some(before) = &before {
                fs::write(&path, before).unwrap();
            }
            Replacement { path, before, after: Some(b"new".into()) }
        });
        let journal = Journal::of(&files[0].path);
        journal.prepare(&files).unwrap();
        files[..renames].iter().try_for_each(|file| promote(&file.path)).unwrap();
        (folder, journal)
    }

    fn contents(folder: &tempfile::TempDir) -> [String; 3] {
        NAMES.map(|name| fs::read_to_string(folder.path().join(name)).unwrap_or_default())
    }

    #[test]
    fn the_next_run_completes_a_commit_from_any_point() {
        for renames in 0..=NAMES.len() {
            let (folder, journal) = interrupted(renames);
            assert!(journal.recover(&mut Lock::default()).unwrap());
            assert_eq!(contents(&folder), ["new"; 3]);
            assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
        }
    }

    #[test]
    fn an_edit_since_the_interruption_is_never_overwritten() {
        let (folder, journal) = interrupted(1);
        fs::write(folder.path().join("other.yaml"), "mine").unwrap();
        assert!(
            journal
                .recover(&mut Lock::default())
                .unwrap_err()
                .to_string()
                .contains("other.yaml was changed")
        );
        assert_eq!(contents(&folder), ["new", "mine", ""]);
    }
}
