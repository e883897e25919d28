//! Differences, as a comment for a pull request.

use std::io::{self, Write};

use console::truncate_str;
use itertools::Itertools;
use schema_tools::diff::Difference;

use super::{Counts, Notes, omission};
use crate::markdown::{escape, write_headings, write_row};

/// GitHub refuses a comment of more than 65,536 characters.
const MAX_BYTES_A_SECTION: usize = 20_000;
const MAX_LINE_CHARS: usize = 500;

#[derive(Default)]
struct Section {
    rows: Vec<u8>,
    shown: usize,
    total: usize,
}

pub fn write(
    differences: impl Iterator<Item = Difference>,
    Notes { legend, left_out }: Notes,
    output: &mut impl Write,
) -> io::Result<()> {
    let (mut counts, [mut breaking, mut security, mut compatible]): (Counts, [Section; 3]) =
        Default::default();
    for difference in differences {
        counts.add(&difference);
        if difference.security {
            security.add(&difference)?;
        }
        match (difference.breaking, difference.security) {
            (true, _) => breaking.add(&difference)?,
            (false, false) => compatible.add(&difference)?,
            (false, true) => {}
        }
    }
    writeln!(output, "## Database schema: {counts}")?;
    for note in omission(left_out).as_deref().into_iter().chain(legend) {
        writeln!(output, "\n{note}")?;
    }
    breaking.write("Breaking", output)?;
    security.write("Security", output)?;
    compatible.write("Compatible", output)
}

impl Section {
    fn add(&mut self, difference: &Difference) -> io::Result<()> {
        self.total += 1;
        if self.rows.len() >= MAX_BYTES_A_SECTION {
            return Ok(());
        }
        self.shown += 1;
        let lines = [&difference.sentence].into_iter().chain(&difference.lines);
        let cell = lines.map(|line| escape(&truncate_str(line, MAX_LINE_CHARS, "…"))).join("<br>");
        write_row(&mut self.rows, &[escape(&difference.subject()), cell])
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
