//! Turns the bytes of any file into UTF-8.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::ensure;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// A byte-order mark says that the input is UTF-16, as PowerShell saves it. Without one it is UTF-8.
pub fn decoded(input: impl Read) -> impl BufRead {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    BufReader::with_capacity(1 << 16, text)
}

pub fn open_text(path: &Path) -> io::Result<impl BufRead + use<>> {
    File::open(path).map(decoded)
}

/// For a file of another program's, which allows stray bytes in its comments.
pub fn read_lossy(path: &Path, max_mib: usize) -> anyhow::Result<String> {
    let text = decode(&read_bytes(path, max_mib)?)?;
    Ok(String::from_utf8_lossy(&text).into())
}

pub(super) const NOT_TEXT: &str =
    "it is neither UTF-8, nor UTF-16 with a byte-order mark; save it as UTF-8";

pub(super) fn read_bytes(path: &Path, max_mib: usize) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(((max_mib as u64) << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= max_mib << 20,
        "it is larger than {max_mib} MiB; check that it is the right file"
    );
    Ok(bytes)
}

pub(super) fn decode(bytes: &[u8]) -> anyhow::Result<Vec<u8>> {
    let mut text = Vec::new();
    decoded(bytes).read_to_end(&mut text)?;
    ensure!(!text.contains(&0), NOT_TEXT);
    Ok(text)
}
