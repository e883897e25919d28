//! The variables and files in which clients keep their settings.

use std::env;
use std::path::Path;

/// The largest of these files are bundles of certificates, at a few hundred KiB.
const MAX_MIB: usize = 16;

/// `None` if it is empty too.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn read_text(path: &Path) -> anyhow::Result<String> {
    text_edit::read_lossy(path, MAX_MIB)
}

/// Yields the number, the `[section]` and the text of each line that is not blank or a comment.
/// A heading is yielded with no text, so that an empty section shows too.
///
/// The crates for INI files would quote or split a password in other ways than these clients do.
pub fn sections(text: &str) -> impl Iterator<Item = (usize, &str, &str)> {
    let lines = (1..).zip(text.lines().map(str::trim));
    let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with(['#', ';']));
    lines.scan("", |section, (number, mut line)| {
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (*section, line) = (heading.trim(), "");
        }
        Some((number, *section, line))
    })
}
