//! Differences, for a terminal.

use std::io::{self, Write};

use console::style;
use schema_tools::diff::Difference;

use super::{Counts, Notes, omission};
use crate::grid::{printable, printable_code};

pub fn write(
    differences: impl Iterator<Item = Difference>,
    Notes { legend, left_out }: Notes,
    output: &mut impl Write,
) -> io::Result<()> {
    let mut counts = Counts::default();
    for difference in differences {
        write_change(&difference, "", &difference.subject(), output)?;
        counts.add(&difference);
    }
    let (gap, legend) = if counts.total == 0 { ("", None) } else { ("\n", legend) };
    writeln!(output, "{gap}{counts}")?;
    omission(left_out)
        .as_deref()
        .into_iter()
        .chain(legend)
        .try_for_each(|note| writeln!(output, "{note}"))
}

pub fn write_change(
    difference: &Difference,
    margin: &str,
    subject: &str,
    output: &mut impl Write,
) -> io::Result<()> {
    let (mark, remark) = match (difference.breaking, difference.security) {
        (true, true) => (style("breaking").red().bold(), " (security too)"),
        (true, false) => (style("breaking").red().bold(), ""),
        (false, true) => (style("security").yellow().bold(), ""),
        (false, false) => (style("compatible").green(), ""),
    };
    writeln!(
        output,
        "{margin}{mark:<10}  {}: {}{remark}",
        printable(subject),
        printable(&difference.sentence)
    )?;
    difference
        .lines
        .iter()
        .try_for_each(|line| writeln!(output, "{margin}{:14}{}", "", printable_code(line)))
}
