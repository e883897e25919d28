//! The part of an output file that a state accounts for.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crc32fast::Hasher;
use serde::{Deserialize, Serialize};

use crate::output::BUFFER_BYTES;

/// A smaller file is read through in every run, whatever its time says.
const LARGE_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Extent {
    pub bytes: u64,
    /// Whether the last run closed the file. If not, it may go on past `bytes`.
    pub finished: bool,
    /// A state that lacks it gets it on first use.
    crc32: Option<u32>,
    /// A large file's time of change, in nanoseconds. While that holds, the file is not read again.
    #[serde(skip_serializing_if = "Option::is_none")]
    modified: Option<i64>,
}

impl Extent {
    /// Measures a file's first bytes. `None` unless they are whole lines.
    pub fn measure(path: &Path, bytes: u64) -> io::Result<Option<Self>> {
        let mut file = BufReader::with_capacity(BUFFER_BYTES, File::open(path)?.take(bytes));
        let (mut tally, mut last) = (Tally::from(Self::default()), b'\n');
        while let block @ &[.., end] = file.fill_buf()? {
            tally.add(block);
            last = end;
            let length = block.len();
            file.consume(length);
        }
        Ok((tally.bytes == bytes && last == b'\n').then(|| tally.extent()))
    }

    /// Whether it has no row, and is from a release that marks its files.
    pub fn is_blank(self) -> bool {
        self.bytes == 0 && self.crc32.is_some()
    }

    /// `None` if the file is not as it was left.
    pub fn confirm(self, path: &Path) -> io::Result<Option<Self>> {
        let metadata = fs::metadata(path)?;
        if metadata.len() < self.bytes || self.finished && metadata.len() > self.bytes {
            return Ok(None);
        }
        if self.modified == Some(modified(&metadata)) {
            return Ok(Some(self));
        }
        let found = Self::measure(path, self.bytes)?;
        Ok(found.filter(|found| self.crc32.is_none() || found.crc32 == self.crc32))
    }

    /// Takes the file's time as it is now.
    pub fn stamp(&mut self, path: &Path) {
        let metadata = (self.bytes >= LARGE_BYTES).then(|| fs::metadata(path).ok()).flatten();
        self.modified = metadata.as_ref().map(modified);
    }
}

fn modified(metadata: &Metadata) -> i64 {
    metadata.mtime().wrapping_mul(1_000_000_000).wrapping_add(metadata.mtime_nsec())
}

/// An extent that grows.
#[derive(Clone)]
pub struct Tally {
    bytes: u64,
    hasher: Hasher,
}

impl Tally {
    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        self.hasher.update(bytes);
    }

    pub fn extent(&self) -> Extent {
        let crc32 = Some(self.hasher.clone().finalize());
        Extent { bytes: self.bytes, crc32, ..Extent::default() }
    }
}

impl From<Extent> for Tally {
    fn from(Extent { bytes, crc32, .. }: Extent) -> Self {
        Self { bytes, hasher: Hasher::new_with_initial(crc32.unwrap_or_default()) }
    }
}
