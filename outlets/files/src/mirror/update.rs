//! Makes a table's new set of files, from the rows that are read and the pieces that still hold.
//!
//! A full range gets a file of its own. Small ones share a file, as thousands of tenants have to. If one of
//! those goes stale, the others are copied to a new file. A table that cannot be paged is one range of any
//! size, and that takes as many files as it needs.

use std::collections::HashSet;
use std::hash::Hasher;
use std::mem::take;
use std::sync::Arc;
use std::{fs, io, iter};

use discovery_core::TableName;
use discovery_core::backend::{PageSize, ScratchFile};
use itertools::Itertools;
use row_reader::KeyRange;
use twox_hash::XxHash64;

use super::folder::{Folder, for_each_block, sha256};
use super::inventory::{Inventory, Source, StoredFile};
use super::manifest::{self, DataFile, Piece, TableCopy};
use super::parquet::{EncodedRow, FileWriter, RowGroup};

/// In percent of a range. A file that has as much takes no more pieces.
const ENOUGH: u64 = 50;
/// A file's footer has an entry for each column of each row group, and is in memory until the file ends.
const MOST_COLUMN_CHUNKS: usize = 20_000;

pub struct Update<'u> {
    /// `None` if nothing is to be written.
    mirror: Option<&'u Folder>,
    pub inventory: Arc<Inventory>,
    page_size: PageSize,
    /// Those of the inventory, and then the new ones. Each has the indexes of its pieces that the copy is to have.
    files: Vec<(StoredFile, HashSet<usize>)>,
    open: Option<FileWriter>,
    /// The finished pieces of the open file.
    pieces: Vec<Piece>,
    /// Of those.
    size: Size,
    rows: RowGroup,
    /// Of the rows since the last piece.
    checksum: u64,
    /// As in the piece that those rows will make.
    follows: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Size {
    rows: u64,
    bytes: u64,
    row_groups: usize,
}

impl Size {
    fn plus(self, piece: &Piece) -> Self {
        let (rows, bytes) = piece.range.as_ref().map(|it| (it.rows, it.bytes)).unwrap_or_default();
        Self {
            rows: self.rows + rows,
            bytes: self.bytes + bytes,
            row_groups: self.row_groups + piece.row_groups,
        }
    }
}

impl<'u> Update<'u> {
    pub fn new(mirror: Option<&'u Folder>, inventory: Arc<Inventory>, page_size: PageSize) -> Self {
        let files = inventory.files.iter().map(|file| (file.clone(), HashSet::new())).collect();
        let rows = RowGroup::new(&inventory.fields);
        Self {
            mirror,
            inventory,
            page_size,
            files,
            open: None,
            pieces: Vec::new(),
            size: Size::default(),
            rows,
            checksum: 0,
            follows: None,
        }
    }

    pub fn add_row(&mut self, tenant: &str, document: &[u8]) -> anyhow::Result<()> {
        self.checksum = self.checksum.wrapping_add(XxHash64::oneshot(0, document));
        if self.mirror.is_some() {
            self.rows.push(document)?;
        }
        if self.rows.is_full() {
            self.flush()?;
            self.split_if_long(tenant)?;
        }
        Ok(())
    }

    pub fn add_large_row(&mut self, tenant: &str, document: &ScratchFile) -> anyhow::Result<()> {
        let mut hasher = XxHash64::with_seed(0);
        for_each_block(document.excerpt(0..document.size()), |bytes| hasher.write(bytes))?;
        self.checksum = self.checksum.wrapping_add(hasher.finish());
        let Some(mirror) = self.mirror else { return Ok(()) };
        self.flush()?;
        let row = EncodedRow::new(document, &self.inventory.fields, &mirror.scratch())?;
        row.unfit().for_each(|field| self.rows.mark_unfit(field));
        if self.unfit().next().is_none() {
            opened(&mut self.open, mirror, &self.inventory)?.write_large(&row)?;
        }
        Ok(self.split_if_long(tenant)?)
    }

    /// The columns that must become text. After the first, rows are only searched for more of them.
    pub fn unfit(&self) -> impl Iterator<Item = &String> {
        self.rows.unfit().map(|index| &self.inventory.fields[index].name)
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.mirror.filter(|_| self.unfit().next().is_none() && !self.rows.is_empty()) {
            Some(mirror) => {
                opened(&mut self.open, mirror, &self.inventory)?.write(&mut self.rows)?
            }
            None => self.rows.clear(),
        }
        Ok(())
    }

    /// Those since the last piece.
    fn new_row_groups(&self) -> usize {
        self.open.as_ref().map_or(0, FileWriter::row_groups) - self.size.row_groups
    }

    /// Goes on with the range in another file.
    fn split_if_long(&mut self, tenant: &str) -> io::Result<()> {
        if self.is_full(Size { row_groups: self.new_row_groups(), ..Size::default() }) {
            let piece = self.take_piece(tenant, None);
            self.follows = Some(piece.running_checksum());
            self.add_piece(piece);
            self.close()?;
        }
        Ok(())
    }

    pub fn end_piece(&mut self, tenant: &str, range: Option<KeyRange>) -> io::Result<()> {
        self.flush()?;
        let piece = self.take_piece(tenant, range);
        self.add_piece(piece);
        self.close_if_full()
    }

    fn take_piece(&mut self, tenant: &str, range: Option<KeyRange>) -> Piece {
        let (checksum, follows) = (take(&mut self.checksum), self.follows.take());
        Piece { tenant: tenant.into(), range, row_groups: self.new_row_groups(), checksum, follows }
    }

    fn add_piece(&mut self, piece: Piece) {
        self.size = self.size.plus(&piece);
        self.pieces.push(piece);
    }

    pub fn keep(&mut self, source: &Source, ranges: &[usize]) {
        for &(file, piece) in ranges.iter().flat_map(|&range| source.places_of(range)) {
            self.files[file].1.insert(piece);
        }
    }

    /// Takes back all rows of one real table.
    pub fn retract(&mut self, table: &TableName) -> io::Result<()> {
        let tenant = self.inventory.tenant_of(table);
        self.end_piece(tenant, None)?;
        self.close()?;
        let is_retracted = |piece: &Piece| piece.tenant == tenant;
        self.pieces.retain(|piece| !is_retracted(piece));
        for (StoredFile { file, .. }, wanted) in &mut self.files {
            wanted.retain(|&index| !is_retracted(&file.pieces[index]));
        }
        Ok(())
    }

    /// Stages what it has, so that it holds no file and few buffers while other tables have their turns.
    pub fn pause(&mut self) -> io::Result<()> {
        self.rows.clear();
        self.close()
    }

    fn is_full(&self, Size { rows, bytes, row_groups }: Size) -> bool {
        KeyRange::fullness(rows, bytes, self.page_size) >= ENOUGH
            || row_groups * self.inventory.fields.len() >= MOST_COLUMN_CHUNKS
    }

    fn close_if_full(&mut self) -> io::Result<()> {
        if self.mirror.is_some() && self.is_full(self.size) { self.close() } else { Ok(()) }
    }

    /// Stages the open file.
    fn close(&mut self) -> io::Result<()> {
        let Some(mirror) = self.mirror.filter(|_| !self.pieces.is_empty()) else { return Ok(()) };
        let (pieces, open) = (take(&mut self.pieces), self.open.take());
        self.size = Size::default();
        if self.unfit().next().is_some() {
            return Ok(());
        }
        let create = || FileWriter::create(&mirror.unfinished(), &self.inventory.fields);
        let mut writer = open.map_or_else(create, Ok)?;
        // Files are told apart by their bytes, and a table without a key can repeat its rows.
        for follows in pieces.iter().filter_map(|piece| piece.follows) {
            writer.label("follows", follows.to_string());
        }
        writer.close()?;
        let file = DataFile { number: 0, sha256: sha256(&mirror.unfinished())?, pieces };
        let path = mirror.staged(&self.inventory.copy.name, &file.sha256);
        fs::rename(mirror.unfinished(), &path)?;
        mirror
            .note_staged(&TableCopy { files: vec![file.clone()], ..self.inventory.copy.clone() })?;
        let wanted = (0..file.pieces.len()).collect();
        self.files.push((StoredFile { path, file, is_published: false }, wanted));
        Ok(())
    }

    /// Of all the rows that the copy is to have.
    pub fn checksum(&self) -> u64 {
        let wanted =
            self.files.iter().flat_map(|(it, wanted)| wanted.iter().map(|&at| &it.file.pieces[at]));
        manifest::checksum(wanted.chain(&self.pieces))
    }

    pub fn finish(mut self, mirror: &Folder) -> io::Result<TableCopy> {
        let files = self.files.drain(..).filter(|(_, wanted)| !wanted.is_empty()).collect_vec();
        let is_torn =
            |(it, wanted): &(StoredFile, HashSet<usize>)| wanted.len() < it.file.pieces.len();
        // Small files would pile up, so they join the one that is being written anyway.
        let is_small =
            |file: &DataFile| !self.is_full(file.pieces.iter().fold(Size::default(), Size::plus));
        let is_writing = !self.pieces.is_empty()
            || files.iter().any(|it| is_torn(it) || !it.0.is_published && is_small(&it.0.file));
        let (loose, whole): (Vec<_>, _) =
            files.into_iter().partition(|it| is_torn(it) || is_writing && is_small(&it.0.file));
        self.files = whole;
        for (StoredFile { path, file, .. }, wanted) in loose {
            let pieces = file.pieces.iter().enumerate();
            let owners =
                pieces.clone().flat_map(|(index, it)| iter::repeat_n(index, it.row_groups));
            let row_groups = owners.positions(|index| wanted.contains(&index));
            opened(&mut self.open, mirror, &self.inventory)?.copy(&path, row_groups)?;
            pieces.filter(|it| wanted.contains(&it.0)).for_each(|it| self.add_piece(it.1.clone()));
            self.close_if_full()?;
        }
        self.close()?;
        self.numbered(mirror)
    }

    /// A new file takes the name of one that goes, so that most tables change in a single step.
    fn numbered(self, mirror: &Folder) -> io::Result<TableCopy> {
        let mut files = self.files.into_iter().map(|(stored, _)| stored).collect_vec();
        for new in files.iter_mut().filter(|it| !it.is_published) {
            let is_twin =
                |old: &&StoredFile| old.is_published && old.file.sha256 == new.file.sha256;
            if let Some(twin) = self.inventory.files.iter().find(is_twin) {
                fs::remove_file(&new.path)?;
                (new.file.number, new.is_published) = (twin.file.number, true);
            }
        }
        let taken: HashSet<_> =
            files.iter().filter(|it| it.is_published).map(|it| it.file.number).collect();
        let old =
            mirror.manifest.copy_of(&self.inventory.copy.name).into_iter().flat_map(|it| &it.files);
        let free = old
            .map(|file| file.number)
            .chain(1..u32::MAX)
            .unique()
            .filter(|it| !taken.contains(it));
        for (new, number) in files.iter_mut().filter(|it| !it.is_published).zip(free) {
            new.file.number = number;
        }
        let files = files.into_iter().map(|it| it.file).sorted_by_key(|file| file.number).collect();
        Ok(TableCopy { files, ..self.inventory.copy.clone() })
    }
}

fn opened<'w>(
    open: &'w mut Option<FileWriter>,
    mirror: &Folder,
    inventory: &Inventory,
) -> io::Result<&'w mut FileWriter> {
    match open {
        Some(writer) => Ok(writer),
        None => Ok(open.insert(FileWriter::create(&mirror.unfinished(), &inventory.fields)?)),
    }
}
