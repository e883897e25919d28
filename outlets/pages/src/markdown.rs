//! Text from a database, as Markdown that shows just that text.

use std::io::{self, Write};

use itertools::Itertools;

use crate::grid::{printable, printable_code};

/// The cells must be escaped already.
pub fn write_row(output: &mut impl Write, cells: &[impl AsRef<str>]) -> io::Result<()> {
    writeln!(output, "| {} |", cells.iter().map(AsRef::as_ref).join(" | "))
}

pub fn write_headings(output: &mut impl Write, headings: &[&str]) -> io::Result<()> {
    write_row(output, headings)?;
    writeln!(output, "|{}", "---|".repeat(headings.len()))
}

/// Text on one line, in which nothing is markup: no HTML, link, emphasis, cell boundary or maths.
pub fn escape(text: &str) -> String {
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

/// A block of code in a list's item. Its fence is longer than any run of backticks in it.
pub fn write_code(output: &mut impl Write, code: &str) -> io::Result<()> {
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    writeln!(output, "  {fence}sql")?;
    code.lines().try_for_each(|line| writeln!(output, "  {}", printable_code(line)))?;
    writeln!(output, "  {fence}")
}

/// At the start of a line, more can be markup: a list, a rule, or indented code.
pub fn paragraph(text: &str) -> String {
    let mut escaped = escape(text.trim());
    let after_number = escaped.trim_start_matches(|c: char| c.is_ascii_digit());
    if after_number.starts_with(['-', '+', '.', ')']) {
        escaped.insert(escaped.len() - after_number.len(), '\\');
    }
    escaped
}
