//! Differences, as the JSON that programs read.

use std::io::{self, Write};

use discovery_core::structure::Categories;

use super::Difference;

const FORMAT_VERSION: u32 = 1;

pub fn write_json(
    differences: impl Iterator<Item = Difference>,
    left_out: Categories,
    output: &mut impl Write,
) -> io::Result<()> {
    write!(output, r#"{{"formatVersion":{FORMAT_VERSION},"changes":["#)?;
    for (index, difference) in differences.enumerate() {
        output.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *output, &difference)?;
    }
    output.write_all(b"\n]")?;
    if !left_out.is_empty() {
        write!(output, r#","notCompared":{}"#, serde_json::json!(left_out))?;
    }
    output.write_all(b"}\n")
}
