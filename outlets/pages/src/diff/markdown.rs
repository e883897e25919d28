//! Differences, as a comment for a pull request.

use std::io::{self, Write};

use console::truncate_str;
use discovery_core::counted;
use schema_tools::diff::Difference;

use crate::markdown::{escape, write_headings, write_row};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES_A_SECTION: usize = 30_000;
const MAX_SENTENCE_CHARS: usize = 500;

#[derive(Default)]
struct Section {
    rows: Vec<u8>,
    shown: usize,
    total: usize,
}

pub fn write(
    differences: impl Iterator<Item = Difference>,
    legend: Option<&str>,
    output: &mut impl Write,
) -> io::Result<()> {
    let (mut breaking, mut compatible) = (Section::default(), Section::default());
    for difference in differences {
        if difference.breaking { &mut breaking } else { &mut compatible }.add(&difference)?;
    }
    match breaking.total + compatible.total {
        0 => writeln!(output, "## Database schema: no differences")?,
        total => writeln!(
            output,
            "## Database schema: {}, {} breaking",
            counted(total, "change"),
            breaking.total
        )?,
    }
    if let Some(legend) = legend {
        writeln!(output, "\n{legend}")?;
    }
    breaking.write("Breaking", output)?;
    compatible.write("Compatible", output)
}

impl Section {
    fn add(&mut self, Difference { table, sentence, .. }: &Difference) -> io::Result<()> {
        self.total += 1;
        if self.rows.len() >= MAX_BYTES_A_SECTION {
            return Ok(());
        }
        self.shown += 1;
        let sentence = truncate_str(sentence, MAX_SENTENCE_CHARS, "…");
        write_row(&mut self.rows, &[escape(&table.to_string()), escape(&sentence)])
    }

    fn write(&self, heading: &str, output: &mut impl Write) -> io::Result<()> {
        if self.total == 0 {
            return Ok(());
        }
        writeln!(output, "\n### {heading}\n")?;
        write_headings(output, &["Table", "Change"])?;
        output.write_all(&self.rows)?;
        if self.shown < self.total {
            writeln!(
                output,
                "\nAnd {} more. `--format text` lists them all.",
                self.total - self.shown
            )?;
        }
        Ok(())
    }
}
