//! What a mirror's folder holds. Users store this.

use std::collections::{BTreeMap, HashSet};
use std::mem::replace;
use std::path::{Component, Path};

use anyhow::{bail, ensure};
use discovery_core::{DatabaseId, TableKind, TableName, Tenancy};
use itertools::Itertools;
use row_reader::KeyRange;
use serde::{Deserialize, Serialize};

/// Version 1 is the same, except that no piece follows another.
const VERSION: u64 = 2;

/// Each table's new copy, or `None` if it is to have none.
pub type Changes = BTreeMap<TableName, Option<TableCopy>>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    format_version: u64,
    pub database: DatabaseId,
    /// In the order of their names.
    pub tables: Vec<TableCopy>,
    /// The files that are still to be deleted, by their folders and numbers.
    pub obsolete: Vec<(String, u32)>,
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TableCopy {
    pub name: TableName,
    pub folder: String,
    pub kind: Kind,
    pub columns: Vec<String>,
    /// A digest of those, with their Parquet types.
    pub fields: String,
    /// The columns that are text because of a value in them, each with the type that it has in the database.
    pub text_columns: BTreeMap<String, String>,
    pub files: Vec<DataFile>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    Table,
    /// From schemas.
    Merged,
    MergedDatabases,
    /// A view, or any other kind that is selected only on request.
    Other,
}

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataFile {
    pub number: u32,
    pub sha256: String,
    pub pieces: Vec<Piece>,
}

/// Rows of one range of one real table, which are so many row groups after those of the piece before.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Piece {
    #[serde(rename = "schema")]
    pub tenant: String,
    /// `None` if the range goes on in another file, or its rows were taken back before it ended.
    pub range: Option<KeyRange>,
    pub row_groups: usize,
    /// The sum of its rows' hashes. Unlike a fingerprint, it changes only if a value does.
    pub checksum: u64,
    /// The sum of the checksums of its range's pieces in earlier files, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<u64>,
}

impl Piece {
    /// What the next piece of its range follows.
    pub fn running_checksum(&self) -> u64 {
        self.checksum.wrapping_add(self.follows.unwrap_or(0))
    }
}

impl Kind {
    pub fn merged(tenancy: Tenancy) -> Self {
        if tenancy == Tenancy::Databases { Self::MergedDatabases } else { Self::Merged }
    }

    pub fn tenancy(self) -> Tenancy {
        if self == Self::MergedDatabases { Tenancy::Databases } else { Tenancy::Schemas }
    }

    pub fn of(kind: TableKind) -> Self {
        if kind == TableKind::Table { Self::Table } else { Self::Other }
    }
}

impl Manifest {
    pub fn new(database: DatabaseId) -> Self {
        Self { format_version: VERSION, database, tables: Vec::new(), obsolete: Vec::new() }
    }

    pub fn parse(json: &[u8]) -> anyhow::Result<Self> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Header {
            format_version: u64,
        }
        let Header { format_version } = serde_json::from_slice(json)?;
        ensure!(
            format_version <= VERSION,
            "it has version {format_version}, which is newer than this program; upgrade sql-discover"
        );
        let mut manifest: Self = serde_json::from_slice(json)?;
        let folders = manifest.tables.iter().map(|it| &it.folder);
        let is_one_name = |folder: &String| {
            matches!(Path::new(folder).components().exactly_one(), Ok(Component::Normal(_)))
        };
        ensure!(
            folders.chain(manifest.obsolete.iter().map(|it| &it.0)).all(is_one_name),
            "it names a folder outside the mirror"
        );
        manifest.tables.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(manifest)
    }

    /// Keeps older programs from misreading what this one stages. Returns whether that changed it.
    pub fn upgrade(&mut self) -> bool {
        replace(&mut self.format_version, VERSION) != VERSION
    }

    pub fn check_database(&self, database: &DatabaseId) -> anyhow::Result<()> {
        match database.check(&self.database) {
            Err(cause) if !self.tables.is_empty() => bail!(
                "the folder is the mirror of another database: {cause}; use another folder, or if this \
                 database has taken its place, as after a restore from a dump, add --adopt database once"
            ),
            _ => Ok(()),
        }
    }

    pub fn copy_of(&self, name: &TableName) -> Option<&TableCopy> {
        self.tables.binary_search_by(|it| it.name.cmp(name)).ok().map(|index| &self.tables[index])
    }

    /// Puts each change in place of its table's copy.
    pub fn apply(&mut self, changes: Changes) {
        let mut tables: BTreeMap<_, _> =
            self.tables.drain(..).map(|it| (it.name.clone(), it)).collect();
        for (name, new) in changes {
            let staying: HashSet<_> =
                new.iter().flat_map(|it| &it.files).map(|it| it.number).collect();
            if let Some(TableCopy { folder, files, .. }) = tables.remove(&name) {
                let leaving = files.iter().filter(|it| !staying.contains(&it.number));
                self.obsolete.extend(leaving.map(|it| (folder.clone(), it.number)));
            }
            tables.extend(new.map(|copy| (name, copy)));
        }
        self.tables = tables.into_values().collect();
    }
}

impl TableCopy {
    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.files.iter().flat_map(|file| &file.pieces)
    }

    /// The real tables whose rows it has.
    pub fn sources(&self) -> impl Iterator<Item = TableName> {
        self.pieces()
            .map(|it| &it.tenant)
            .unique()
            .map(|tenant| self.kind.tenancy().table_of(&**tenant, &self.name))
    }
}

/// It is the same for the same rows, however they are split into pieces.
pub fn checksum<'p>(pieces: impl Iterator<Item = &'p Piece>) -> u64 {
    pieces.fold(0, |sum, piece| sum.wrapping_add(piece.checksum))
}
