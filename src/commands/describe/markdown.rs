//! A table, as a section of a data dictionary.

use std::io::{self, Write};

use itertools::Itertools;

use super::report::{Column, Report};
use crate::grid::printable;

pub fn write(report: &Report<'_>, output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "\n## {}\n", escape(&report.name.to_string()))?;
    if let Some(comment) = report.comment {
        writeln!(output, "{}\n", paragraph(comment))?;
    }
    writeln!(output, "| {} |\n|---|---|---|---|", Column::HEADINGS.join(" | "))?;
    for column in &report.columns {
        writeln!(output, "| {} |", column.cells().map(escape).join(" | "))?;
    }
    writeln!(output)?;
    for (heading, text) in report.facts() {
        writeln!(output, "- **{heading}:** {}", escape(&text))?;
    }
    Ok(())
}

/// Text on one line, in which nothing is markup: no HTML, link, emphasis, cell boundary or maths.
fn escape(text: &str) -> String {
    let text = printable(&text.lines().join(" ")).into_owned();
    let mut escaped = String::with_capacity(text.len());
    for (index, c) in text.char_indices() {
        let (before, after) = (&text[..index], &text[index + c.len_utf8()..]);
        let is_markup = match c {
            '\\' | '`' | '*' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => true,
            // Inside a word it makes no emphasis, and names are full of it.
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with("//"),
            '.' => before.ends_with("www"),
            _ => false,
        };
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ => escaped.extend(is_markup.then_some('\\').into_iter().chain([c])),
        }
    }
    escaped
}

/// At the start of a line, more can be markup: a list, a rule, or indented code.
fn paragraph(text: &str) -> String {
    let mut escaped = escape(text.trim());
    let after_number = escaped.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.starts_with(['-', '+', '.', ')']) {
        escaped.insert(escaped.len() - after_number.len(), '\\');
    }
    escaped
}
