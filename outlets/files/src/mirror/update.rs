//! Makes a table's new set of files, from the rows that are read and the pieces that still hold.
//!
//! A full range gets a file of its own. Small ones share a file, as thousands of tenants have to. If one of
//! those goes stale, the others are copied to a new file.

use std::collections::HashSet;
use std::mem::take;
use std::sync::Arc;
use std::{fs, io, iter};

use discovery_core::backend::PageSize;
use itertools::Itertools;
use row_reader::KeyRange;
use twox_hash::XxHash64;

use super::folder::{Folder, sha256};
use super::manifest::{self, DataFile, Piece, TableCopy};
use super::parquet::{FileWriter, RowGroup};
use super::stock::{Source, Stock, Stocked};

/// In percent of a range. A file that has as much takes no more pieces.
const ENOUGH: u64 = 50;
/// A file's footer has an entry for each column of each row group.
const MOST_COLUMN_CHUNKS: usize = 20_000;

pub struct Update<'u> {
    /// `None` if nothing is to be written.
    mirror: Option<&'u Folder>,
    pub stock: Arc<Stock>,
    page_size: PageSize,
    /// Those in stock, and then the new ones. Each has the indexes of its pieces that the copy is to have.
    files: Vec<(Stocked, HashSet<usize>)>,
    open: Option<FileWriter>,
    /// The finished pieces of the open file.
    pieces: Vec<Piece>,
    rows: RowGroup,
    /// Of the rows since the last of those.
    checksum: u64,
}

impl<'u> Update<'u> {
    pub fn new(mirror: Option<&'u Folder>, stock: Arc<Stock>, page_size: PageSize) -> Self {
        let files = stock.files.iter().map(|file| (file.clone(), HashSet::new())).collect();
        let rows = RowGroup::new(&stock.fields);
        Self { mirror, stock, page_size, files, open: None, pieces: Vec::new(), rows, checksum: 0 }
    }

    pub fn add_row(&mut self, document: &[u8]) -> anyhow::Result<()> {
        self.checksum = self.checksum.wrapping_add(XxHash64::oneshot(0, document));
        if self.mirror.is_some() {
            self.rows.push(document)?;
        }
        Ok(if self.rows.is_full() { self.flush() } else { Ok(()) }?)
    }

    /// The columns that must become text. After the first, rows are only searched for more of them.
    pub fn unfit(&self) -> impl Iterator<Item = &String> {
        self.rows.unfit().map(|index| &self.stock.fields[index].name)
    }

    fn flush(&mut self) -> io::Result<()> {
        match self.mirror.filter(|_| self.unfit().next().is_none() && !self.rows.is_empty()) {
            Some(mirror) => opened(&mut self.open, mirror, &self.stock)?.write(&mut self.rows)?,
            None => self.rows.clear(),
        }
        Ok(())
    }

    pub fn end_piece(&mut self, schema: &str, range: Option<KeyRange>) -> io::Result<()> {
        self.flush()?;
        let earlier: usize = self.pieces.iter().map(|piece| piece.row_groups).sum();
        let row_groups = self.open.as_ref().map_or(0, FileWriter::row_groups) - earlier;
        self.pieces.push(Piece {
            schema: schema.into(),
            range,
            row_groups,
            checksum: take(&mut self.checksum),
        });
        self.close_if_full()
    }

    pub fn keep(&mut self, source: &Source, ranges: &[usize]) {
        for (file, piece) in ranges.iter().map(|&range| source.place_of(range)) {
            self.files[file].1.insert(piece);
        }
    }

    /// Takes back all rows of one real table.
    pub fn retract(&mut self, schema: &str) -> io::Result<()> {
        self.end_piece(schema, None)?;
        self.close()?;
        let is_retracted = |piece: &Piece| piece.schema == schema;
        self.pieces.retain(|piece| !is_retracted(piece));
        for (Stocked { file, .. }, wanted) in &mut self.files {
            wanted.retain(|&index| !is_retracted(&file.pieces[index]));
        }
        Ok(())
    }

    fn is_full(&self, pieces: &[Piece]) -> bool {
        let ranges = pieces.iter().filter_map(|piece| piece.range.as_ref());
        let (rows, bytes) =
            ranges.fold((0, 0), |(rows, bytes), it| (rows + it.rows, bytes + it.bytes));
        let row_groups: usize = pieces.iter().map(|piece| piece.row_groups).sum();
        KeyRange::fullness(rows, bytes, self.page_size) >= ENOUGH
            || row_groups * self.stock.fields.len() >= MOST_COLUMN_CHUNKS
    }

    fn close_if_full(&mut self) -> io::Result<()> {
        if self.mirror.is_some() && self.is_full(&self.pieces) { self.close() } else { Ok(()) }
    }

    /// Stages the open file.
    fn close(&mut self) -> io::Result<()> {
        let Some(mirror) = self.mirror.filter(|_| !self.pieces.is_empty()) else { return Ok(()) };
        let (pieces, open) = (take(&mut self.pieces), self.open.take());
        if self.unfit().next().is_some() {
            return Ok(());
        }
        open.map_or_else(|| FileWriter::create(&mirror.unfinished(), &self.stock.fields), Ok)?
            .close()?;
        let file = DataFile { number: 0, sha256: sha256(&mirror.unfinished())?, pieces };
        let path = mirror.staged(&self.stock.copy.name, &file.sha256);
        fs::rename(mirror.unfinished(), &path)?;
        mirror.note_staged(&TableCopy { files: vec![file.clone()], ..self.stock.copy.clone() })?;
        let wanted = (0..file.pieces.len()).collect();
        self.files.push((Stocked { path, file, is_published: false }, wanted));
        Ok(())
    }

    /// Of all the rows that the copy is to have.
    pub fn checksum(&self) -> u64 {
        let wanted = self
            .files
            .iter()
            .flat_map(|(it, wanted)| wanted.iter().map(|&index| &it.file.pieces[index]));
        manifest::checksum(wanted.chain(&self.pieces))
    }

    pub fn finish(mut self, mirror: &Folder) -> io::Result<TableCopy> {
        self.files.retain(|(_, wanted)| !wanted.is_empty());
        let is_torn =
            |(it, wanted): &(Stocked, HashSet<usize>)| wanted.len() < it.file.pieces.len();
        // Small files would pile up, so they join the one that is being written anyway.
        let is_writing = !self.pieces.is_empty() || self.files.iter().any(is_torn);
        let (loose, whole): (Vec<_>, _) = (take(&mut self.files).into_iter())
            .partition(|it| is_torn(it) || is_writing && !self.is_full(&it.0.file.pieces));
        self.files = whole;
        for (Stocked { path, file, .. }, wanted) in loose {
            let owners = file
                .pieces
                .iter()
                .enumerate()
                .flat_map(|(index, it)| iter::repeat_n(index, it.row_groups));
            opened(&mut self.open, mirror, &self.stock)?
                .copy(&path, owners.positions(|index| wanted.contains(&index)))?;
            self.pieces.extend(wanted.iter().sorted().map(|&index| file.pieces[index].clone()));
            self.close_if_full()?;
        }
        self.close()?;
        self.numbered(mirror)
    }

    /// A new file takes the name of one that goes, so that most tables change in a single step.
    fn numbered(self, mirror: &Folder) -> io::Result<TableCopy> {
        let mut files = self.files.into_iter().map(|(stocked, _)| stocked).collect_vec();
        for new in files.iter_mut().filter(|it| !it.is_published) {
            let is_twin = |old: &&Stocked| old.is_published && old.file.sha256 == new.file.sha256;
            if let Some(twin) = self.stock.files.iter().find(is_twin) {
                fs::remove_file(&new.path)?;
                (new.file.number, new.is_published) = (twin.file.number, true);
            }
        }
        let taken: HashSet<_> =
            files.iter().filter(|it| it.is_published).map(|it| it.file.number).collect();
        let old =
            mirror.manifest.copy_of(&self.stock.copy.name).into_iter().flat_map(|it| &it.files);
        let free = old
            .map(|file| file.number)
            .chain(1..u32::MAX)
            .unique()
            .filter(|it| !taken.contains(it));
        for (new, number) in files.iter_mut().filter(|it| !it.is_published).zip(free) {
            new.file.number = number;
        }
        let files = files.into_iter().map(|it| it.file).sorted_by_key(|file| file.number).collect();
        Ok(TableCopy { files, ..self.stock.copy.clone() })
    }
}

fn opened<'w>(
    open: &'w mut Option<FileWriter>,
    mirror: &Folder,
    stock: &Stock,
) -> io::Result<&'w mut FileWriter> {
    match open {
        Some(writer) => Ok(writer),
        None => Ok(open.insert(FileWriter::create(&mirror.unfinished(), &stock.fields)?)),
    }
}
