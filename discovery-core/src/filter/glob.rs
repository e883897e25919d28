//! Table globs, translated to regular expressions over a schema and a table at once.

use crate::model::TableName;

/// Separates the schema from the table. It is not UTF-8, so no name holds it and no wildcard spans it.
const SEPARATOR: u8 = 0xFF;
const SEPARATOR_REGEX: &str = r"(?-u:\xFF)";
/// Bytes compile to a tenth of what characters do. Whatever follows still starts at a character.
const ANY_TEXT: &str = r"(?-u:[^\xFF]*)";
const ANY_CHARACTER: &str = "(?s:.)";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum InvalidGlob {
    #[error(r"it ends in a backslash; write \\ for a literal one")]
    TrailingBackslash,
    #[error(r"only one dot can separate the schema from the table; write \. for a literal one")]
    ManyDots,
    #[error(r"its dot needs a schema before it and a table after it; write \. for a literal one")]
    EmptyPart,
}

/// The text that a translated glob is matched against.
pub(super) fn subject(name: &TableName) -> Vec<u8> {
    [name.schema.as_bytes(), name.table.as_bytes()].join(&SEPARATOR)
}

pub(super) fn to_regex(glob: &str) -> Result<String, InvalidGlob> {
    let mut schema = None;
    let mut part = String::new();
    let mut chars = glob.chars();
    while let Some(c) = chars.next() {
        match c {
            '*' => part.push_str(ANY_TEXT),
            '?' => part.push_str(ANY_CHARACTER),
            '.' if schema.is_some() => return Err(InvalidGlob::ManyDots),
            '.' => schema = Some(std::mem::take(&mut part)),
            '\\' => push_literal(&mut part, chars.next().ok_or(InvalidGlob::TrailingBackslash)?),
            _ => push_literal(&mut part, c),
        }
    }
    let schema = schema.as_deref().unwrap_or(ANY_TEXT);
    if schema.is_empty() || part.is_empty() {
        return Err(InvalidGlob::EmptyPart);
    }
    Ok(format!("{schema}{SEPARATOR_REGEX}{part}"))
}

fn push_literal(regex: &mut String, c: char) {
    regex_syntax::escape_into(c.encode_utf8(&mut [0; 4]), regex);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn malformed_globs_are_refused() {
        assert_eq!(to_regex("a\\"), Err(InvalidGlob::TrailingBackslash));
        assert_eq!(to_regex("a.b.c"), Err(InvalidGlob::ManyDots));
        assert_eq!(to_regex(".*"), Err(InvalidGlob::EmptyPart));
        assert_eq!(to_regex("a."), Err(InvalidGlob::EmptyPart));
    }
}
