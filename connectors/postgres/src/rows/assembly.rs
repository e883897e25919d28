//! Puts a large row together from its [slices](crate::wire), in memory or in a file.

use std::io::Read;
use std::mem::take;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, ensure};
use discovery_core::backend::{LARGE_ROW_BYTES, ScratchFile};

use super::batch::OwnedRow;
use super::stored::StoredRow;

/// A row's message has its kind, its length and the number of its values before those.
const HEADER_BYTES: u64 = 7;

#[derive(Default)]
pub(super) struct Assembly {
    bytes: Vec<u8>,
    /// If there is one, the bytes have moved there.
    file: Option<ScratchFile>,
    /// Of the whole message, once that is known.
    length: Option<u64>,
}

pub(super) enum Assembled {
    InMemory(OwnedRow),
    OnDisk(StoredRow),
}

impl Assembly {
    /// Returns the row with its last slice.
    pub fn add(
        &mut self,
        slice: &[u8],
        folder: Option<&Path>,
    ) -> anyhow::Result<Option<Assembled>> {
        match &mut self.file {
            Some(file) => file.append(slice)?,
            None => self.bytes.extend_from_slice(slice),
        }
        if let (None, &[_, a, b, c, d, ..]) = (self.length, &self.bytes[..]) {
            let length = *self.length.insert(1 + u64::from(u32::from_be_bytes([a, b, c, d])));
            match folder.filter(|_| length > LARGE_ROW_BYTES) {
                Some(folder) => self.file.insert(ScratchFile::new(folder)?).append(&self.bytes)?,
                None => self.bytes.reserve_exact(length.try_into()?),
            }
        }
        let arrived = self.file.as_ref().map_or(self.bytes.len() as u64, ScratchFile::size);
        if self.length != Some(arrived) {
            return Ok(None);
        }
        Ok(Some(match take(self) {
            Self { file: Some(file), .. } => {
                let values = find_values(arrived, |start| file.excerpt(start..arrived))?;
                Assembled::OnDisk(StoredRow { file, values })
            }
            Self { bytes, .. } => {
                let rest = |start| usize::try_from(start).map_or(&[][..], |start| &bytes[start..]);
                let values = find_values(arrived, rest)?;
                Assembled::InMemory(OwnedRow::new(bytes, values)?)
            }
        }))
    }
}

/// Each value follows its length, which is negative for null.
fn find_values<R: Read>(
    end: u64,
    from: impl Fn(u64) -> R,
) -> anyhow::Result<Vec<Option<Range<u64>>>> {
    let (mut values, mut next) = (Vec::new(), HEADER_BYTES);
    while next < end {
        let mut length = [0; 4];
        from(next).read_exact(&mut length).ok().context("a row is cut short")?;
        let (start, length) = (next + 4, u64::try_from(i32::from_be_bytes(length)).ok());
        next = start + length.unwrap_or(0);
        values.push(length.map(|_| start..next));
    }
    ensure!(next == end, "a row is cut short");
    Ok(values)
}
