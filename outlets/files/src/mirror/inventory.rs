//! What a table's copy is to look like, and which of the files on the disk can serve for it.

use std::collections::{BTreeMap, HashMap};
use std::panic::resume_unwind;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::ensure;
use discovery_core::{Column, Exposure, FailureKind, Table, TableName};
use itertools::Itertools;
use row_reader::{KeyRange, Layout, Selection};
use sha2::{Digest, Sha256};

use super::folder::{Folder, sha256};
use super::manifest::{DataFile, Kind, Piece, TableCopy};
use super::parquet::{Field, Packing};

pub struct Inventory {
    /// It has no files.
    pub copy: TableCopy,
    pub fields: Vec<Field>,
    packing: Packing,
    /// The columns that are text, although they have numbers, times or lists.
    pub text_columns: Vec<String>,
    /// One that the old copy has, and the catalog no longer shows.
    pub missing_column: Option<String>,
    /// The intact ones that have those fields. Staged ones come first, since they are newer.
    pub files: Vec<StoredFile>,
    /// The published files that are missing or have been changed.
    pub damaged: Vec<PathBuf>,
    /// By tenant.
    known: HashMap<String, Known>,
}

/// The ranges that one real table has in the files.
#[derive(Default)]
struct Known {
    ranges: Vec<KeyRange>,
    /// Those of each one's pieces.
    places: Vec<Vec<Place>>,
}

/// The indexes of a file, and of a piece in it.
type Place = (usize, usize);

#[derive(Clone)]
pub struct StoredFile {
    pub path: PathBuf,
    pub file: DataFile,
    pub is_published: bool,
}

impl Inventory {
    /// `unfit` names columns that must be text, beside those that earlier runs found.
    pub fn take(
        mirror: &Folder,
        table: &Table,
        (folder, kind): (String, Kind),
        staged: &[TableCopy],
        unfit: &[String],
    ) -> anyhow::Result<Self> {
        let (name, old) = (&table.name, mirror.manifest.copy_of(&table.name));
        mirror.check_foreign(&folder, old)?;
        let columns = table.readable_columns().map(|(_, column)| column).collect_vec();
        ensure!(
            !columns.is_empty(),
            "{name} has no column to read, and a Parquet file needs one; exclude the table"
        );

        let old_columns = old.iter().filter(|_| mirror.has(&folder)).flat_map(|it| &it.columns);
        let exposure = |name: &String| {
            table.details.columns.iter().find(|it| it.name == *name).map(|it| it.exposure)
        };
        if let Some(column) =
            old_columns.clone().find(|name| exposure(name) == Some(Exposure::Unreadable))
        {
            return Err(lost_column(name, column));
        }
        let missing_column = old_columns.clone().find(|name| exposure(name).is_none()).cloned();

        // A column stays text, so that queries on it go on working, until its folder is deleted.
        let earlier = staged.iter().chain(old.filter(|_| mirror.has(&folder))).collect_vec();
        let is_text = |Column { name, ty, .. }: &&&Column| {
            unfit.contains(name)
                || earlier.iter().any(|it| it.text_columns.get(name) == Some(&ty.spelling))
        };
        let text_columns: BTreeMap<_, _> = columns
            .iter()
            .filter(is_text)
            .map(|it| (it.name.clone(), it.ty.spelling.clone()))
            .collect();
        let field = |it: &&Column| {
            if text_columns.contains_key(&it.name) { Field::text(it) } else { Field::of(it) }
        };
        let fields = columns.iter().map(field).collect_vec();
        let digest = hex::encode(&Sha256::digest(serde_json::to_vec(&fields)?)[..8]);

        let as_text = columns
            .iter()
            .filter(|it| Field::is_too_wide(it) || text_columns.contains_key(&it.name));
        let as_text = as_text.map(|column| column.name.clone()).collect();

        let copy = TableCopy {
            name: name.clone(),
            folder,
            kind,
            columns: fields.iter().map(|it| it.name.clone()).collect(),
            fields: digest,
            text_columns,
            files: Vec::new(),
        };
        let mut inventory = Self {
            copy,
            packing: Packing::new(&fields, columns.iter().copied(), mirror.scratch()),
            fields,
            text_columns: as_text,
            missing_column,
            files: Vec::new(),
            damaged: Vec::new(),
            known: HashMap::new(),
        };
        let copies = staged.iter().map(|it| (it, false)).chain(old.map(|it| (it, true)));
        let mut stored = Vec::new();
        for (copy, is_published) in copies.filter(|it| it.0.fields == inventory.copy.fields) {
            for file in copy.files.iter().cloned() {
                let path = if is_published {
                    mirror.published(&copy.folder, file.number)
                } else {
                    mirror.staged(name, &file.sha256)
                };
                stored.push(StoredFile { path, file, is_published });
            }
        }
        inventory.add(stored);
        Ok(inventory)
    }

    pub fn tenant_of<'t>(&self, table: &'t TableName) -> &'t str {
        self.copy.kind.tenancy().tenant(table)
    }

    fn add(&mut self, stored: Vec<StoredFile>) {
        let mut lost = Vec::new();
        for (is_intact, stored) in are_intact(&stored).into_iter().zip(stored) {
            if is_intact {
                self.files.push(stored);
            } else if stored.is_published {
                self.damaged.push(stored.path);
                lost.extend(stored.file.pieces);
            }
        }
        let pieces = self.files.iter().enumerate().flat_map(|(file, stored)| {
            stored.file.pieces.iter().enumerate().map(move |(index, piece)| (piece, (file, index)))
        });
        let unfinished = pieces.clone().filter(|(piece, _)| piece.range.is_none());
        let mut unfinished: HashMap<_, _> =
            unfinished.map(|it| ((&it.0.tenant, it.0.running_checksum()), it)).collect();
        let mut know = |piece: &Piece, range: &KeyRange, places: Option<Vec<Place>>| {
            let known = self.known.entry(piece.tenant.clone()).or_default();
            known.ranges.push(if places.is_some() { range.clone() } else { range.clone().lost() });
            known.places.push(places.unwrap_or_default());
        };
        for (last, place) in pieces {
            let Some(range) = &last.range else { continue };
            let (mut follows, mut places) = (last.follows, vec![place]);
            while let Some((earlier, place)) =
                follows.and_then(|it| unfinished.remove(&(&last.tenant, it)))
            {
                follows = earlier.follows;
                places.push(place);
            }
            know(last, range, follows.is_none().then_some(places));
        }
        for piece in &lost {
            piece.range.iter().for_each(|range| know(piece, range, None));
        }
    }
}

/// The server waits meanwhile, so a large table has two threads for this.
fn are_intact(files: &[StoredFile]) -> Vec<bool> {
    let check = |files: &[StoredFile]| {
        let is_intact = |it: &StoredFile| sha256(&it.path).is_ok_and(|sum| sum == it.file.sha256);
        files.iter().map(is_intact).collect_vec()
    };
    let (first, second) = files.split_at(files.len() / 2);
    if first.is_empty() {
        return check(second);
    }
    thread::scope(|scope| {
        let other = scope.spawn(|| check(second));
        [check(first), other.join().unwrap_or_else(|panic| resume_unwind(panic))].concat()
    })
}

pub fn lost_column(table: &TableName, column: &str) -> anyhow::Error {
    FailureKind::Permission.with_fix(
        format!("the copy of {table} is left as it was, because this login may have lost the right to read its column {column:?}"),
        "grant SELECT on the whole table, or to do without that column, delete the table's folder",
    )
}

/// A table, or a member of a merged one.
pub struct Source {
    pub table: Table,
    pub inventory: Arc<Inventory>,
}

impl Source {
    pub fn tenant(&self) -> &str {
        self.inventory.tenant_of(&self.table.name)
    }

    /// Where the rows of one of its [`Selection::ranges`] are.
    pub fn places_of(&self, range: usize) -> &[Place] {
        &self.inventory.known[self.tenant()].places[range]
    }
}

impl Selection for Source {
    fn table(&self) -> &Table {
        &self.table
    }

    /// Nothing is merged by a key, so its values need no more care than others.
    fn layout(&self) -> Layout<'_> {
        Layout { key: &[], packer: Some(&self.inventory.packing), ..Layout::plain(&self.table) }
    }

    fn ranges(&self) -> Option<&[KeyRange]> {
        Some(self.inventory.known.get(self.tenant()).map_or(&[], |it| &it.ranges))
    }
}
