//! How far a scan has come. Users store bookmarks, in checkpoints and beside catalogs.

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::order::Order;
use crate::model::Column;

const VERSION: u32 = 1;

/// A field is written whenever it is of use, so that one bookmark replaces another under a merge patch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    version: u32,
    pub rows: u64,
    /// The name and type of each column that the rows are sorted by.
    pub(super) key: Vec<[String; 2]>,
    #[serde(flatten)]
    pub(super) order: Order,
    /// The values of those columns in the last row, spelt so that the server reads them back exactly.
    pub(super) after: Vec<String>,
    pub done: bool,
}

impl Bookmark {
    pub(super) fn before_first_row<'c>(key: impl Iterator<Item = &'c Column>) -> Self {
        Self {
            version: VERSION,
            rows: 0,
            key: key.map(|column| [column.name.clone(), column.ty.spelling.clone()]).collect(),
            order: Order::default(),
            after: Vec::new(),
            done: false,
        }
    }

    pub fn parse(saved: &Value) -> anyhow::Result<Self> {
        let version = saved["version"].as_u64().unwrap_or_default();
        ensure!(
            version <= VERSION.into(),
            "it has version {version}, which is newer than this program; upgrade sql-discover"
        );
        let is_whole = |it: &Self| it.after.is_empty() || it.after.len() == it.key.len();
        Self::deserialize(saved)
            .ok()
            .filter(is_whole)
            .context("it is not one that sql-discover wrote")
    }
}
