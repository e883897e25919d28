//! A folder of generated files, which users may share with files of their own.
//!
//! A list in the folder has the name and digest of each file that we wrote. No other file is ever
//! replaced or deleted. Nothing is touched until all the new files are ready.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use discovery_core::DatabaseId;
use schema_tools::Spool;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use text_edit::Draft;
use tracing::warn;

pub const FRONT_PAGE: &str = "README.md";
const FORMAT_VERSION: u32 = 1;
const DIGEST_BYTES: usize = 8;

pub struct Folder {
    root: PathBuf,
    list_name: String,
    written: List,
    staged: Spool<String>,
    digests: BTreeMap<String, String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct List {
    format_version: u32,
    #[serde(default)]
    database: DatabaseId,
    files: BTreeMap<String, String>,
}

impl Folder {
    /// Each `kind` of output has a list of its own, so several can share a folder.
    pub fn open(root: &Path, kind: &str) -> anyhow::Result<Self> {
        ensure!(
            root.is_dir() || !root.exists(),
            "{} is a file; give a folder, or use -o",
            root.display()
        );
        let list_name = format!(".sql-discover-{kind}");
        let path = root.join(&list_name);
        let written =
            List::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self {
            root: root.into(),
            list_name,
            written,
            staged: Spool::default(),
            digests: BTreeMap::new(),
        })
    }

    /// The files that an earlier run wrote.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.written.files.keys().map(|name| self.root.join(name))
    }

    pub fn stage(&mut self, name: String, contents: &[u8]) -> io::Result<()> {
        self.digests.insert(name.clone(), digest(contents));
        self.staged.insert_bytes(name, contents).map(drop)
    }

    /// Call this once all files are staged. A build makes its database anew each time, so one of the
    /// same name on another server passes for the same, unless it lacks most of the tables.
    pub fn claim_for(&mut self, database: DatabaseId, adopts: bool) -> anyhow::Result<()> {
        let saved = &mut self.written.database;
        if !adopts && !self.written.files.is_empty() {
            if database.is_named_unlike(saved) {
                return database.check(saved);
            }
            let tables = self.written.files.keys().filter(|name| *name != FRONT_PAGE);
            let gone = tables.clone().filter(|name| !self.digests.contains_key(*name)).count();
            ensure!(
                database.shares_a_mark_with(saved) || gone * 2 <= tables.count(),
                "most of its tables are not among these, and it may be of another database"
            );
            // The list is kept in version control, where it should not change with each build.
            if *saved != DatabaseId::default() {
                return Ok(());
            }
        }
        *saved = database;
        Ok(())
    }

    pub fn commit(mut self) -> anyhow::Result<()> {
        let mut changed = Vec::new();
        for (name, digest) in &self.digests {
            match self.digest_of(name)? {
                Some(found) if found == *digest => {}
                Some(_) if !self.written.files.contains_key(name) => bail!(
                    "{} is there already, and sql-discover has no record of writing it; move it \
                     away, or use another folder",
                    self.root.join(name).display()
                ),
                _ => changed.push(name.clone()),
            }
        }
        // If this run is cut short, the next must still know the new files as ours.
        let both = self.digests.clone().into_iter().chain(self.written.files.clone());
        self.write_list(both.collect())?;
        self.remove_outdated()?;
        for name in changed {
            let path = self.root.join(&name);
            let contents = self.staged.bytes(&name)?.unwrap_or_default();
            (path.parent().into_iter().try_for_each(fs::create_dir_all))
                .and_then(|()| fs::write(&path, contents))
                .with_context(|| format!("cannot write to {}", path.display()))?;
        }
        self.write_list(self.digests.clone())
    }

    fn remove_outdated(&self) -> anyhow::Result<()> {
        for (name, digest) in
            self.written.files.iter().filter(|it| !self.digests.contains_key(it.0))
        {
            let path = self.root.join(name);
            match self.digest_of(name)? {
                Some(found) if found == *digest => fs::remove_file(&path)
                    .with_context(|| format!("cannot remove {}", path.display()))?,
                Some(_) => warn!(
                    "{} is out of date, but is kept because someone has edited it",
                    path.display()
                ),
                None => {}
            }
        }
        Ok(())
    }

    /// `None` if there is no such file.
    fn digest_of(&self, name: &str) -> anyhow::Result<Option<String>> {
        let path = self.path_within(name)?;
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            contents => Ok(Some(digest(
                &contents.with_context(|| format!("cannot read {}", path.display()))?,
            ))),
        }
    }

    fn path_within(&self, name: &str) -> anyhow::Result<PathBuf> {
        let mut path = self.root.clone();
        for part in Path::new(name) {
            path.push(part);
            ensure!(
                !path.is_symlink(),
                "{} is a link, which could lead out of the folder; remove it",
                path.display()
            );
        }
        Ok(path)
    }

    fn write_list(&self, files: BTreeMap<String, String>) -> anyhow::Result<()> {
        let path = self.path_within(&self.list_name)?;
        let write = || {
            fs::create_dir_all(&self.root)?;
            let (draft, mut file) = Draft::beside(&path)?;
            let list = List {
                format_version: FORMAT_VERSION,
                database: self.written.database.clone(),
                files,
            };
            file.write_all((serde_json::to_string_pretty(&list)? + "\n").as_bytes())?;
            draft.finish(&file)
        };
        write().with_context(|| format!("cannot write to {}", self.root.display()))
    }
}

impl List {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let text = match text_edit::open_text(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            text => text?,
        };
        let is_within = |name: &String| {
            Path::new(name).components().all(|it| matches!(it, Component::Normal(_)))
        };
        let list = serde_json::from_reader::<_, Self>(text)
            .ok()
            .filter(|it| it.files.keys().all(is_within));
        let list = list.context(
            "it is damaged; restore it, or remove it together with the files that it lists",
        )?;
        ensure!(
            list.format_version <= FORMAT_VERSION,
            "it is newer than this program; upgrade sql-discover"
        );
        Ok(list)
    }
}

/// Git may change line ends, which is no edit.
fn digest(contents: &[u8]) -> String {
    let hasher = contents.split(|&byte| byte == b'\r').fold(Sha256::new(), Digest::chain_update);
    hex::encode(&hasher.finalize()[..DIGEST_BYTES])
}
