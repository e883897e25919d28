//! Text that can be written back in the encoding that it came in.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::ensure;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

pub struct TextFile {
    pub text: String,
    pub encoding: TextEncoding,
}

/// What a file's byte-order mark said, if it had one.
#[derive(Clone, Copy, Default)]
pub struct TextEncoding(Option<&'static Encoding>);

impl TextFile {
    pub fn read(path: &Path, max_mib: usize) -> anyhow::Result<Self> {
        let mut bytes = Vec::new();
        File::open(path)?.take(((max_mib as u64) << 20) + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() <= max_mib << 20,
            "it is larger than {max_mib} MiB; check that it is the right file"
        );
        // A byte-order mark overrides the encoding.
        let (text, _, is_malformed) = UTF_8.decode(&bytes);
        ensure!(
            !is_malformed && !text.contains('\0'),
            "it is neither UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8"
        );
        let encoding = TextEncoding(Encoding::for_bom(&bytes).map(|(encoding, _)| encoding));
        Ok(Self { text: text.into(), encoding })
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
