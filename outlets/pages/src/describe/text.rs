//! A table, for a terminal.

use std::io::{self, Write};
use std::iter;

use console::Style;

use super::facts::{self, Fact};
use super::report::Report;
use crate::grid::{Grid, printable, printable_code};

const HEADING_WIDTH: usize = 15;

/// Colours go with a width, since only a terminal has one.
pub fn write(report: &Report, width: Option<usize>, output: &mut impl Write) -> io::Result<()> {
    let styled = |style: Style| if width.is_some() { style } else { Style::new() };
    writeln!(output, "{}", styled(Style::new().bold().cyan()).apply_to(&report.table.name))?;
    for line in report.table.comment.iter().flat_map(|comment| comment.lines()) {
        writeln!(output, "{}", printable(line))?;
    }
    writeln!(output)?;

    let (headings, rows) = facts::columns(&report.table);
    let mut grid = Grid::new(headings.into_iter().map(str::to_uppercase));
    for row in &rows {
        grid.push(row);
    }
    grid.write(width, output)?;
    writeln!(output)?;

    let room = width.map_or(usize::MAX, |width| width.saturating_sub(HEADING_WIDTH));
    for Fact { heading, text, link, code } in facts::facts(report) {
        let text =
            link.map_or_else(|| text.clone(), |(table, rest)| format!("{text}{table}{rest}"));
        let (text, headings) = (printable(&text), iter::once(heading).chain(iter::repeat("")));
        let lines =
            textwrap::wrap(&text, room).into_iter().filter(|it| !it.is_empty()).map(String::from);
        for (heading, line) in
            headings.zip(lines.chain(code.into_iter().flat_map(str::lines).map(printable_code)))
        {
            let heading = styled(Style::new().dim()).apply_to(heading);
            writeln!(output, "{heading:<HEADING_WIDTH$}{line}")?;
        }
    }
    writeln!(output)
}
