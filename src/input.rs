//! Files that were saved from a command's output.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

pub fn open(path: &Path) -> io::Result<impl BufRead + use<>> {
    File::open(path).map(decoded)
}

/// PowerShell saves redirected output as UTF-16.
pub fn decoded(input: impl Read) -> impl BufRead {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    BufReader::with_capacity(1 << 16, text)
}
