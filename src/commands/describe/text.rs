//! A table, for a terminal.

use std::io::{self, Write};
use std::iter;

use console::style;

use super::report::{Column, Report};
use crate::grid::{Grid, printable};

const HEADING_WIDTH: usize = 13;

pub fn write(report: &Report<'_>, width: Option<usize>, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "{}", style(report.name).bold().cyan())?;
    for line in report.comment.into_iter().flat_map(str::lines) {
        writeln!(output, "{}", printable(line))?;
    }
    writeln!(output)?;

    let headings = Column::HEADINGS.map(str::to_uppercase);
    let mut grid = Grid::new(headings.each_ref().map(String::as_str));
    for column in &report.columns {
        grid.push(column.cells());
    }
    grid.write(width, output)?;
    writeln!(output)?;

    for (heading, text) in report.facts() {
        let room = width.map_or(usize::MAX, |width| width.saturating_sub(HEADING_WIDTH));
        let headings = iter::once(heading).chain(iter::repeat(""));
        for (heading, line) in headings.zip(textwrap::wrap(&printable(&text), room)) {
            writeln!(output, "{:<HEADING_WIDTH$}{line}", style(heading).dim())?;
        }
    }
    writeln!(output)
}
