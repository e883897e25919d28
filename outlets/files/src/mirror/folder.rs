//! A mirror's files on the disk.
//!
//! New files wait in a staging folder, and a journal says what each holds, so that a later run can use
//! those of one that was killed. To save the manifest is what commits a run. The files are then moved into
//! place, and the next run finishes that if need be.

use std::collections::{HashMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use discovery_core::filter::Shard;
use discovery_core::{DatabaseId, TableName};
use itertools::Itertools;
use sha2::{Digest, Sha256};
use text_edit::{Draft, read_if_present};

use super::locks::{self, Locks};
use super::manifest::{Changes, Manifest, TableCopy};

/// No table's folder starts with a dot, and no file in here ends with `.parquet`.
pub const OWN: &str = ".mirror";
const EXTENSION: &str = "parquet";

pub struct Folder {
    root: PathBuf,
    pub manifest: Manifest,
    may_write: bool,
    /// If there is one, others may be changing the manifest too.
    writing_shard: Option<Shard>,
    _locks: Locks,
}

impl Folder {
    /// Unless it `may_write`, a folder that does not exist is taken for an empty one.
    pub fn open(root: &Path, may_write: bool, shard: Option<Shard>) -> anyhow::Result<Self> {
        if may_write {
            fs::create_dir_all(root)
                .with_context(|| format!("cannot make the folder {}", root.display()))?;
        }
        let mut folder = Self {
            root: root.into(),
            manifest: Manifest::new(DatabaseId::default()),
            may_write,
            writing_shard: shard.filter(|_| may_write),
            _locks: Locks::take(root, may_write, shard)?,
        };
        folder.load()?;
        Ok(folder)
    }

    fn load(&mut self) -> anyhow::Result<()> {
        let path = self.manifest_path();
        let read = || read_if_present(&path)?.map(|it| Manifest::parse(&it)).transpose();
        let context =
            || format!("cannot use {} (to start afresh, use another folder)", path.display());
        if let Some(manifest) = read().with_context(context)? {
            self.manifest = manifest;
        }
        Ok(())
    }

    /// Takes in what other shards have committed, and keeps them from committing while the answer is held.
    pub fn take_turn(&mut self) -> anyhow::Result<Option<File>> {
        let turn = self.writing_shard.map(|_| locks::take_turn(&self.root)).transpose()?;
        if turn.is_some() {
            self.load()?;
        }
        Ok(turn)
    }

    /// Call this before anything is staged. It finishes what an earlier run committed.
    pub fn begin(&mut self, database: DatabaseId) -> anyhow::Result<()> {
        fs::create_dir_all(self.staging()).with_context(|| self.cannot_write())?;
        if self.manifest.upgrade() || self.manifest.database != database {
            self.manifest.database = database;
            self.save()?;
        }
        self.settle()
    }

    pub fn cannot_write(&self) -> String {
        format!("cannot write to {}", self.root.display())
    }

    fn manifest_path(&self) -> PathBuf {
        self.root.join(OWN).join("manifest.json")
    }

    fn staging(&self) -> PathBuf {
        self.root.join(OWN).join(self.writing_shard.map_or("staging".into(), locks::name_of))
    }

    /// The system's own folder is often kept in memory, so it serves only a run that may not write.
    pub fn scratch(&self) -> PathBuf {
        if self.may_write { self.staging() } else { env::temp_dir() }
    }

    fn journal(&self) -> PathBuf {
        self.staging().join("journal.jsonl")
    }

    /// For the one file that is being written.
    pub fn unfinished(&self) -> PathBuf {
        self.staging().join("unfinished")
    }

    pub fn staged(&self, table: &TableName, sha256: &str) -> PathBuf {
        self.staging().join(staged_name(table, sha256))
    }

    pub fn published(&self, folder: &str, number: u32) -> PathBuf {
        self.root.join(folder).join(format!("part-{number:05}.{EXTENSION}"))
    }

    pub fn has(&self, folder: &str) -> bool {
        self.root.join(folder).exists()
    }

    /// Refuses a table's folder that has rows besides those of its `copy`.
    pub fn check_foreign(&self, folder: &str, copy: Option<&TableCopy>) -> anyhow::Result<()> {
        let path = self.table_folder(folder)?;
        let own: HashSet<_> = copy
            .iter()
            .flat_map(|it| &it.files)
            .map(|it| self.published(folder, it.number))
            .collect();
        for entry in unless_missing(fs::read_dir(path))?.into_iter().flatten() {
            let path = entry?.path();
            ensure!(
                path.extension().is_none_or(|it| !it.eq_ignore_ascii_case(EXTENSION))
                    || own.contains(&path),
                "{} is not a file of this mirror, and would be taken for rows of the table; move it away",
                path.display()
            );
        }
        Ok(())
    }

    fn table_folder(&self, folder: &str) -> anyhow::Result<PathBuf> {
        let path = self.root.join(folder);
        match fs::symlink_metadata(&path) {
            Ok(found) if !found.is_dir() => {
                bail!("{} is a file or a link, and not a folder; move it away", path.display())
            }
            _ => Ok(path),
        }
    }

    /// `entry` has the one file that has just been staged.
    pub fn note_staged(&self, entry: &TableCopy) -> io::Result<()> {
        let mut journal = File::options().append(true).create(true).open(self.journal())?;
        // The line before may have been cut short.
        journal.write_all(format!("\n{}", serde_json::to_string(entry)?).as_bytes())
    }

    /// Each table's entries in the journal, the newest first.
    pub fn staged_entries(&self) -> anyhow::Result<HashMap<TableName, Vec<TableCopy>>> {
        let journal = read_if_present(&self.journal())?.unwrap_or_default();
        let entries = journal
            .rsplit(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice(line).ok());
        Ok(entries.into_group_map_by(|entry: &TableCopy| entry.name.clone()))
    }

    /// Publishes the changes. The staged files of the `unfinished` tables stay for the next run.
    pub fn commit(
        &mut self,
        changes: Changes,
        unfinished: &HashSet<TableName>,
    ) -> anyhow::Result<()> {
        let has_changed = !changes.is_empty();
        let database = self.manifest.database.clone();
        let _turn = self.take_turn()?;
        self.manifest.check_database(&database)?;
        self.manifest.database = database;
        self.manifest.apply(changes);
        for (staged, ..) in self.moves()? {
            File::open(staged)
                .and_then(|it| it.sync_data())
                .with_context(|| self.cannot_write())?;
        }
        if has_changed {
            self.save()?;
        }
        self.settle()?;
        let prefixes: HashSet<_> = unfinished.iter().map(|table| staged_name(table, "")).collect();
        let is_needed =
            |name: &str| name.split_inclusive('-').next().is_some_and(|it| prefixes.contains(it));
        let (needed, rest): (Vec<_>, Vec<_>) =
            self.staged_names()?.into_iter().partition(|it| is_needed(&it.to_string_lossy()));
        let rest = rest.into_iter().map(|name| self.staging().join(name));
        let mut useless = rest.filter(|path| needed.is_empty() || *path != self.journal());
        useless.try_for_each(fs::remove_file).with_context(|| self.cannot_write())
    }

    fn staged_names(&self) -> io::Result<HashSet<OsString>> {
        fs::read_dir(self.staging())?.map_ok(|entry| entry.file_name()).collect()
    }

    /// Each staged file that the manifest has, with its table's folder and its number.
    fn moves(&self) -> io::Result<Vec<(PathBuf, &str, u32)>> {
        let staged = self.staged_names()?;
        let tables = self.manifest.tables.iter().take_while(|_| !staged.is_empty());
        let files = tables.flat_map(|copy| copy.files.iter().map(move |file| (copy, file)));
        let files = files.map(|(copy, file)| {
            (self.staged(&copy.name, &file.sha256), &*copy.folder, file.number)
        });
        Ok(files
            .filter(|(path, ..)| path.file_name().is_some_and(|it| staged.contains(it)))
            .collect())
    }

    /// A table's files are all changed before the next table's, so that each is torn for the shortest time.
    fn settle(&mut self) -> anyhow::Result<()> {
        let obsolete =
            self.manifest.obsolete.iter().map(|(folder, number)| (None, &**folder, *number));
        let moves = self
            .moves()?
            .into_iter()
            .map(|(staged, folder, number)| (Some(staged), folder, number));
        for (staged, folder, number) in moves.chain(obsolete).sorted_by_key(|it| it.1) {
            let (parent, path) = (self.table_folder(folder)?, self.published(folder, number));
            let outcome = match staged {
                Some(staged) => fs::create_dir_all(parent).and_then(|()| fs::rename(staged, &path)),
                // The folder goes with its last file, unless it has one of the user's.
                None => {
                    unless_missing(fs::remove_file(&path)).map(|_| drop(fs::remove_dir(parent)))
                }
            };
            outcome.with_context(|| format!("cannot replace {}", path.display()))?;
        }
        if !self.manifest.obsolete.is_empty() {
            self.manifest.obsolete.clear();
            self.save()?;
        }
        Ok(())
    }

    fn save(&self) -> anyhow::Result<()> {
        let save = || {
            let (draft, file) = Draft::beside(&self.manifest_path())?;
            let mut output = BufWriter::new(&file);
            serde_json::to_writer(&mut output, &self.manifest)?;
            output.flush()?;
            draft.finish(&file)
        };
        save().with_context(|| self.cannot_write())
    }
}

fn staged_name(table: &TableName, sha256: &str) -> String {
    format!("{}-{sha256}", hex::encode(&table.digest()[..8]))
}

pub fn sha256(path: &Path) -> io::Result<String> {
    let mut digest = Sha256::new();
    for_each_block(File::open(path)?, |bytes| digest.update(bytes))?;
    Ok(hex::encode(digest.finalize()))
}

pub fn for_each_block(source: impl Read, mut take: impl FnMut(&[u8])) -> io::Result<()> {
    let mut source = io::BufReader::with_capacity(1 << 16, source);
    while let bytes @ [_, ..] = source.fill_buf()? {
        let length = bytes.len();
        take(bytes);
        source.consume(length);
    }
    Ok(())
}

pub fn unless_missing<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
