//! Text that can be written back in the encoding that it came in.

use std::path::Path;

use anyhow::{Context, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::decoding::{NOT_TEXT, decode, read_bytes};

pub struct TextFile {
    pub text: String,
    pub encoding: TextEncoding,
}

/// What a file's byte-order mark said, if it had one.
#[derive(Clone, Copy, Default)]
pub struct TextEncoding(Option<&'static Encoding>);

impl TextFile {
    pub fn read(path: &Path, max_mib: usize) -> anyhow::Result<Self> {
        let bytes = read_bytes(path, max_mib)?;
        let text = String::from_utf8(decode(&bytes)?).ok().context(NOT_TEXT)?;
        let encoding = TextEncoding(Encoding::for_bom(&bytes).map(|(encoding, _)| encoding));
        // Decoding mends broken UTF-16 in silence, and an edit would then save the mended text.
        ensure!(encoding.0.is_none() || encoding.encode(text.clone()) == bytes, NOT_TEXT);
        Ok(Self { text, encoding })
    }
}

impl TextEncoding {
    pub fn encode(self, text: String) -> Vec<u8> {
        let marked = || format!("\u{FEFF}{text}");
        match self.0 {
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
