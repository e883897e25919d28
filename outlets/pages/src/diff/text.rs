//! Differences, for a terminal.

use std::io::{self, Write};

use console::style;
use discovery_core::counted;
use schema_tools::diff::Difference;

use crate::grid::printable;

pub fn write(
    differences: impl Iterator<Item = Difference>,
    legend: Option<&str>,
    output: &mut impl Write,
) -> io::Result<()> {
    let (mut total, mut breaking) = (0, 0);
    for difference in differences {
        write_line(&difference, &difference.table.to_string(), output)?;
        total += 1;
        breaking += usize::from(difference.breaking);
    }
    if total == 0 {
        return writeln!(output, "no differences");
    }
    writeln!(output, "\n{}, {breaking} breaking", counted(total, "change"))?;
    legend.map_or(Ok(()), |legend| writeln!(output, "{legend}"))
}

pub fn write_line(difference: &Difference, table: &str, output: &mut impl Write) -> io::Result<()> {
    let mark = if difference.breaking {
        style("breaking").red().bold()
    } else {
        style("compatible").green()
    };
    writeln!(output, "{mark:<10}  {table}: {}", printable(&difference.sentence))
}
