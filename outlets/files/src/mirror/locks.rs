//! Keeps two runs from writing the same table's files. Only the shards of one set may share a folder.
//!
//! A whole run locks the folder itself. Shards share that lock, and each has a file of its own to
//! lock, since only locks on files hold between the machines of a network file system.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use discovery_core::filter::Shard;

use super::folder::{OWN, unless_missing};
use crate::claim::is_held;

const SHARD_PREFIX: &str = "shard-";
const LOCK: &str = "lock";

pub struct Locks {
    /// `None` if there is no folder.
    _folder: Option<File>,
    _shard: Option<File>,
}

/// The name of a shard's staging folder, and the stem of its lock.
pub fn name_of(Shard { index, count }: Shard) -> String {
    format!("{SHARD_PREFIX}{index}-of-{count}")
}

impl Locks {
    pub fn take(root: &Path, may_write: bool, shard: Option<Shard>) -> anyhow::Result<Self> {
        let name = root.display();
        let folder =
            unless_missing(File::open(root)).with_context(|| format!("cannot open {name}"))?;
        let is_alone = may_write && shard.is_none();
        let answer =
            folder.as_ref().map(|it| if is_alone { it.try_lock() } else { it.try_lock_shared() });
        ensure!(
            !answer.as_ref().is_some_and(is_held),
            "another run is using {name}; wait for that, or stop it"
        );

        let writing_shard = shard.filter(|_| may_write);
        let _turn = writing_shard.map(|_| take_turn(root)).transpose()?;
        for (path, other) in shards_in(root)? {
            let is_sibling = shard.is_some_and(|own| own.count == other.count && own != other);
            if !is_sibling && File::open(&path).is_ok_and(|it| is_held(&it.try_lock_shared())) {
                bail!("shard {other} is using {name}; wait for that, or stop it");
            }
            // What it has staged is of no use under another number of shards.
            if may_write && shard.is_none_or(|own| own.count != other.count) {
                unless_missing(fs::remove_dir_all(path.with_extension("")))?;
                fs::remove_file(&path)?;
            }
        }
        let own = writing_shard.map(|it| root.join(OWN).join(name_of(it)).with_extension(LOCK));
        Ok(Self { _folder: folder, _shard: own.map(|path| lock(&path)).transpose()? })
    }
}

/// Shards change the manifest one at a time. The turn ends when the file is dropped.
pub fn take_turn(root: &Path) -> anyhow::Result<File> {
    fs::create_dir_all(root.join(OWN))
        .with_context(|| format!("cannot write to {}", root.display()))?;
    lock(&root.join(OWN).join(LOCK))
}

fn lock(path: &Path) -> anyhow::Result<File> {
    let file = File::options().append(true).create(true).open(path);
    let locked = file.and_then(|file| file.lock().map(|()| file));
    locked.with_context(|| {
        format!("cannot lock {}, which shards must do to share a folder", path.display())
    })
}

/// Those that have used the folder, each with its lock.
fn shards_in(root: &Path) -> anyhow::Result<Vec<(PathBuf, Shard)>> {
    let mut shards = Vec::new();
    for entry in unless_missing(fs::read_dir(root.join(OWN)))?.into_iter().flatten() {
        let path = entry?.path();
        let name = path.file_name().and_then(|it| it.to_str()).unwrap_or_default();
        let numbers = name.strip_prefix(SHARD_PREFIX).and_then(|it| it.strip_suffix(".lock"));
        shards.extend(
            numbers.and_then(|it| it.replace("-of-", "/").parse().ok()).map(|it| (path, it)),
        );
    }
    Ok(shards)
}
