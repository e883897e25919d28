//! Joins the packed slices of one value into what its whole would be packed as.

use std::io;

use anyhow::{Context, bail};
use discovery_core::backend::ScratchFile;

use super::packing::Tag;
use super::page::TOO_LARGE;

const LENGTH_BYTES: usize = size_of::<u32>();

pub(super) struct Joined<'r> {
    row: &'r mut ScratchFile,
    start: u64,
    /// `None` before the first slice.
    tag: Option<u8>,
}

impl<'r> Joined<'r> {
    pub fn new(row: &'r mut ScratchFile) -> Self {
        Self { start: row.size(), row, tag: None }
    }

    pub fn add(&mut self, packed: &[u8]) -> anyhow::Result<()> {
        match (self.tag, packed) {
            (None | Some(Tag::BYTES), [Tag::BYTES, rest @ ..]) => {
                self.add_bytes(&rest[LENGTH_BYTES..])?
            }
            (None | Some(Tag::LIST_START), [Tag::LIST_START, elements @ .., Tag::LIST_END]) => {
                self.append(&[Tag::LIST_START], elements)?
            }
            (None | Some(Tag::UNFIT), [Tag::UNFIT, ..]) => self.append(&[Tag::UNFIT], &[])?,
            (None, [_, ..]) => self.append(packed, &[])?,
            _ => bail!("the slices of a value do not fit together"),
        }
        Ok(())
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.append(&[Tag::BYTES, 0, 0, 0, 0], bytes)
    }

    /// Only the first slice gets the opening.
    fn append(&mut self, opening: &[u8], content: &[u8]) -> io::Result<()> {
        if self.tag.replace(opening[0]).is_none() {
            self.row.append(opening)?;
        }
        self.row.append(content)
    }

    /// A value without any slice is null.
    pub fn finish(self) -> anyhow::Result<()> {
        match self.tag {
            None => self.row.append(&[Tag::NULL])?,
            Some(Tag::LIST_START) => self.row.append(&[Tag::LIST_END])?,
            Some(Tag::BYTES) => {
                let length = self.row.size() - self.start - 1 - LENGTH_BYTES as u64;
                let length = u32::try_from(length).ok().context(TOO_LARGE)?;
                self.row.overwrite(self.start + 1, &length.to_le_bytes())?;
            }
            Some(_) => {}
        }
        Ok(())
    }
}
