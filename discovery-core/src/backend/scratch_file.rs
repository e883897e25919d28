//! Where a row waits that is too large for memory.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// It has no name, so not even a killed run leaves it behind.
pub struct ScratchFile {
    file: File,
    folder: PathBuf,
    end: u64,
}

/// Reads one range of it.
pub struct Excerpt<'f> {
    file: &'f File,
    range: Range<u64>,
}

impl ScratchFile {
    pub fn new(folder: &Path) -> io::Result<Self> {
        let file = tempfile::tempfile_in(folder).map_err(|it| cannot_write(folder, &it))?;
        Ok(Self { file, folder: folder.into(), end: 0 })
    }

    pub fn size(&self) -> u64 {
        self.end
    }

    pub fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.overwrite(self.end, bytes)?;
        self.end += bytes.len() as u64;
        Ok(())
    }

    pub fn overwrite(&mut self, start: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, start).map_err(|it| cannot_write(&self.folder, &it))
    }

    pub fn excerpt(&self, range: Range<u64>) -> Excerpt<'_> {
        Excerpt { file: &self.file, range }
    }
}

impl Read for Excerpt<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = usize::try_from(self.range.end - self.range.start).unwrap_or(usize::MAX);
        let room = buffer.len().min(left);
        let length = self.file.read_at(&mut buffer[..room], self.range.start)?;
        self.range.start += length as u64;
        Ok(length)
    }
}

fn cannot_write(folder: &Path, error: &io::Error) -> io::Error {
    let other_fix = if folder == env::temp_dir() { ", or set TMPDIR" } else { "" };
    let message = format!(
        "a large row needs a temporary file in {}, which cannot be written: {error}; make room there{other_fix}",
        folder.display()
    );
    io::Error::new(error.kind(), message)
}
