//! A table, as an entity and its relationships in a Mermaid diagram.

use std::io::{self, Write};

use itertools::Itertools;

use super::report::{Column, ForeignKey, Report, list};
use crate::grid::printable;

/// An enum's type would otherwise make its box as wide as all its labels.
const MAX_TYPE_CHARS: usize = 40;

pub fn write(report: &Report<'_>, output: &mut impl Write) -> io::Result<()> {
    let entity = quoted(&report.name.to_string());
    writeln!(output, "  {entity} {{")?;
    for column in &report.columns {
        writeln!(output, "    {}", attribute(report, column))?;
    }
    writeln!(output, "  }}")?;

    for key in &report.foreign_keys {
        let parents = if is_optional(report, key) { "|o" } else { "||" };
        let children = if is_unique(report, key) { "o|" } else { "o{" };
        let parent = quoted(&key.references.name.to_string());
        writeln!(
            output,
            "  {parent} {parents}--{children} {entity} : {}",
            quoted(&list(key.columns))
        )?;
    }
    Ok(())
}

fn attribute(report: &Report<'_>, column: &Column<'_>) -> String {
    let in_key = report.key.as_ref().filter(|key| key.columns.contains(&column.name));
    let own = in_key.map(|key| if key.index.is_none() { "PK" } else { "UK" });
    let foreign = report.foreign_keys.iter().any(|key| has(key, column)).then_some("FK");

    let source_type: String = column.source_type.chars().take(MAX_TYPE_CHARS).collect();
    let name = word(column.name, "");
    // A name that had to be changed is given in full as the comment.
    let comment = (name != column.name).then(|| quoted(column.name));
    let parts = [
        word(&source_type, "()[]"),
        name,
        own.into_iter().chain(foreign).join(", "),
        comment.unwrap_or_default(),
    ];
    parts.iter().filter(|part| !part.is_empty()).join(" ")
}

fn has(key: &ForeignKey<'_>, column: &Column<'_>) -> bool {
    key.columns.iter().flatten().any(|name| name == column.name)
}

fn is_optional(report: &Report<'_>, key: &ForeignKey<'_>) -> bool {
    report.columns.iter().any(|column| column.nullable && has(key, column))
}

fn is_unique(report: &Report<'_>, key: &ForeignKey<'_>) -> bool {
    let is_in_key = |name: &Option<String>| name.is_some() && key.columns.contains(name);
    report
        .indexes
        .iter()
        .any(|index| index.unique && !index.partial && index.columns.iter().all(is_in_key))
}

/// Types and names of attributes cannot be quoted, so whatever Mermaid's grammar lacks is replaced.
fn word(text: &str, also_allowed: &str) -> String {
    let is_letter = |c: char| {
        c.is_ascii_alphabetic() || c.is_alphabetic() && ('\u{C0}'..='\u{FFFF}').contains(&c)
    };
    let is_allowed = |c: char| is_letter(c) || c.is_ascii_digit() || also_allowed.contains(c);
    let word: String = text.chars().map(|c| if is_allowed(c) { c } else { '_' }).collect();
    let first_word =
        word.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
    let is_keyword = ["pk", "fk", "uk", "direction"]
        .iter()
        .any(|keyword| first_word.eq_ignore_ascii_case(keyword));
    if is_keyword || !word.starts_with(|c| is_letter(c) || c == '_') {
        format!("_{word}")
    } else {
        word
    }
}

/// Mermaid reads directives, Markdown and HTML even between quotes, but shows entity codes as text.
fn quoted(text: &str) -> String {
    let text = printable(text);
    let encode = |(index, c): (usize, char)| {
        let is_inside_word =
            text[..index].ends_with(char::is_alphanumeric) && index + 1 < text.len();
        if c.is_alphanumeric() || is_inside_word && matches!(c, '_' | '.' | ',') {
            c.to_string()
        } else {
            format!("#{};", u32::from(c))
        }
    };
    format!("\"{}\"", text.char_indices().map(encode).join(""))
}
