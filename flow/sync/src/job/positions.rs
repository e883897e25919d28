//! How far inference has read each large table. A Flow catalog has no place for that, so it is a file beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use discovery_core::settings::{Bounded, excess};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use text_edit::{Replacement, read_if_present};

const FORMAT_VERSION: u32 = 1;

/// Bookmarks by binding.
pub(super) type Bookmarks = BTreeMap<String, Value>;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Saved {
    format_version: u32,
    /// By name, so that a re-created collection starts afresh.
    #[serde(default)]
    collections: BTreeMap<String, Bookmarks>,
}

pub(super) struct Positions {
    path: PathBuf,
    bytes: Option<Vec<u8>>,
    before: Saved,
    pub collections: BTreeMap<String, Bookmarks>,
}

impl Positions {
    pub fn load(root: &Path) -> anyhow::Result<Self> {
        let path = root.with_added_extension("positions.json");
        let bytes = read_if_present(&path)?;
        let parse = || {
            let saved = bytes.as_deref().map(serde_json::from_slice).transpose().map_err(|error| {
                let cause = excess(&error).unwrap_or("it is damaged");
                anyhow!(
                    "{cause}; delete it, and inference will read the tables again from the start"
                )
            });
            let empty = Saved { format_version: FORMAT_VERSION, collections: BTreeMap::new() };
            let saved = saved?.map_or(empty, |Bounded(saved)| saved);
            ensure!(
                saved.format_version <= FORMAT_VERSION,
                "it is from a newer version of this program; upgrade sql-discover"
            );
            Ok(saved)
        };
        let before = parse().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, bytes, collections: before.collections.clone(), before })
    }

    pub fn into_replacement(mut self) -> Replacement {
        self.collections.retain(|_, bookmarks| !bookmarks.is_empty());
        let after = Saved { format_version: FORMAT_VERSION, collections: self.collections };
        let text = (after != self.before).then(|| format!("{:#}\n", serde_json::json!(after)));
        Replacement { path: self.path, before: self.bytes, after: text.map(String::into_bytes) }
    }
}
