//! Differences, for a terminal.

use std::io::{
    Write, {self},
};

use console::style;
use discovery_core::counted;
use schema_tools::diff::Difference;
use schema_tools::diff::strict::Policy;

use crate::grid::printable;

pub const FLOWS_RULES: &str = "These are Flow's rules: a change is breaking if a destination must be \
     loaded afresh. For what can break an application, use --policy strict.";

pub fn write(
    differences: impl Iterator<Item = Difference>,
    policy: Policy,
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
    if policy == Policy::Flow {
        writeln!(output, "{FLOWS_RULES}")?;
    }
    Ok(())
}

pub fn write_line(difference: &Difference, table: &str, output: &mut impl Write) -> io::Result<()> {
    let mark = if difference.breaking {
        style("breaking").red().bold()
    } else {
        style("compatible").green()
    };
    writeln!(output, "{mark:<10}  {table}: {}", printable(&difference.sentence))
}
