//! Text that can be written back in the encoding that it came in.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::ensure;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// A file's text, and how it was encoded.
pub struct TextFile {
    pub text: String,
    /// What the byte-order mark says, if there is one.
    marked_as: Option<&'static Encoding>,
}

impl TextFile {
    pub fn read(path: &Path, max_mib: usize) -> anyhow::Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)?.take(((max_mib as u64) << 20) + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() <= max_mib << 20,
            "it is larger than {max_mib} MiB; check that it is the right file"
        );
        Self::decode(&bytes)
    }

    pub(crate) fn decode(bytes: &[u8]) -> anyhow::Result<Self> {
        // A byte-order mark overrides the encoding.
        let (text, _, is_malformed) = UTF_8.decode(bytes);
        ensure!(
            !is_malformed && !text.contains('\0'),
            "it is neither UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8"
        );
        Ok(Self {
            text: text.into(),
            marked_as: Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
        })
    }

    pub fn is_json(&self) -> bool {
        self.text.trim_start().starts_with('{')
    }

    /// Encodes other text as this was.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = || format!("\u{FEFF}{text}");
        match self.marked_as {
            None => text.into(),
            Some(encoding) if encoding == UTF_16LE => {
                marked().encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(encoding) if encoding == UTF_16BE => {
                marked().encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => marked().into(),
        }
    }
}
