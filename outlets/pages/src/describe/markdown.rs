//! A table, as a part of a data dictionary.

use std::io::{self, Write};

use discovery_core::TableName;
use itertools::Itertools;

use super::facts::{self, Fact};
use super::report::Report;
use crate::markdown::{escape, paragraph, write_headings, write_row};

pub fn write_section(report: &Report, output: &mut impl Write) -> io::Result<()> {
    let name = |table: &TableName| escape(&table.to_string());
    writeln!(output, "\n## {}\n", name(&report.table.name))?;
    write_body(report, name, output)
}

/// `mention` gives the Markdown for another table.
pub fn write_body(
    report: &Report,
    mention: impl Fn(&TableName) -> String,
    output: &mut impl Write,
) -> io::Result<()> {
    if let Some(comment) = &report.table.comment {
        writeln!(output, "{}\n", paragraph(comment))?;
    }
    let (headings, rows) = facts::columns(&report.table);
    write_headings(output, &headings)?;
    for row in rows {
        write_row(output, &row.iter().map(|cell| escape(cell)).collect_vec())?;
    }
    writeln!(output)?;
    for Fact { heading, text, link } in facts::facts(report) {
        let link = link.map(|(table, rest)| mention(table) + &escape(&rest));
        writeln!(output, "- **{heading}:** {}{}", escape(&text), link.unwrap_or_default())?;
    }
    Ok(())
}
