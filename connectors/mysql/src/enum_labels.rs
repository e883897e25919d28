//! Reads the labels out of the definition of an enum or set.

use std::collections::HashSet;
use std::str::Chars;

use discovery_core::ColumnType;
use itertools::Itertools;

/// Every value that a column defined as `('a','b')` can hold, or `None` if the definition cannot
/// be trusted to say.
pub(crate) fn parse(definition: &str) -> Option<Vec<String>> {
    if is_garbled(definition) {
        return None;
    }
    // Outside strict mode, the server stores an invalid value as the empty string.
    Some(declared(definition)?.into_iter().chain([String::new()]).unique().collect())
}

/// The number of an enum's last label. `None` for other types.
pub(crate) fn count(ty: &ColumnType) -> Option<usize> {
    declared(ty.spelling.strip_prefix("enum")?).map(|labels| labels.len())
}

/// The condition that an enum or set holds a label whose text another value could have too.
/// Outside strict mode, a definition can repeat a label, and an invalid value is shown as `''`.
pub(crate) fn is_ambiguous(value: &str, ty: &ColumnType) -> Option<String> {
    let labels = declared(ty.spelling.strip_prefix("enum").or(ty.spelling.strip_prefix("set"))?)?;
    let is_set = ty.base == "set";
    let mut seen = HashSet::new();
    let has_empty = labels.iter().any(String::is_empty);
    let is_repeat = |label| !is_garbled(label) && !seen.insert(label) || is_set && label.is_empty();
    let repeats = labels.iter().map(String::as_str).positions(is_repeat).collect_vec();
    if repeats.is_empty() && !has_empty {
        return None;
    }
    Some(if is_set {
        let members: u64 = repeats.iter().take_while(|&&at| at < 64).map(|at| 1 << at).sum();
        format!("{value} & {members} <> 0")
    } else {
        let numbers = repeats.iter().map(|at| at + 1).chain(has_empty.then_some(0));
        format!("{value} + 0 IN ({})", numbers.format(", "))
    })
}

/// The catalog shows a character that it cannot store, such as an emoji, as a question mark.
pub(crate) fn is_garbled(text: &str) -> bool {
    text.contains(['?', char::REPLACEMENT_CHARACTER])
}

pub(crate) fn declared(definition: &str) -> Option<Vec<String>> {
    let mut chars = definition.strip_prefix('(')?.strip_suffix(')')?.chars();
    let mut labels = vec![label(&mut chars)?];
    while let Some(separator) = chars.next() {
        labels.push(label(&mut chars).filter(|_| separator == ',')?);
    }
    Some(labels)
}

fn label(chars: &mut Chars<'_>) -> Option<String> {
    if chars.next()? != '\'' {
        return None;
    }
    let mut label = String::new();
    loop {
        label.push(match chars.next()? {
            '\'' if chars.as_str().starts_with('\'') => chars.next()?,
            '\'' => return Some(label),
            '\\' => match chars.next()? {
                '0' => '\0',
                'n' => '\n',
                'r' => '\r',
                '\\' => '\\',
                _ => return None,
            },
            plain => plain,
        });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// As the server writes it.
    fn definition(labels: &[String]) -> String {
        let escapes = [("\\", r"\\"), ("'", "''"), ("\0", r"\0"), ("\n", r"\n"), ("\r", r"\r")];
        let escape = |label: &String| {
            escapes.iter().fold(label.clone(), |text, (from, to)| text.replace(from, to))
        };
        format!("('{}')", labels.iter().map(escape).join("','"))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn labels_survive_the_servers_quoting(labels in prop::collection::vec("[aé',()\\\\\0\n\r n0]{0,5}", 1..5)) {
            let expected = labels.iter().cloned().chain([String::new()]).unique().collect();
            prop_assert_eq!(parse(&definition(&labels)), Some(expected));
        }

        #[test]
        fn a_mangled_definition_is_refused_or_read_exactly(text in r"\(?[a',\\n()]{0,9}\)?") {
            for label in parse(&text).into_iter().flatten().filter(|label| !label.is_empty()) {
                let alone = definition(&[label]);
                prop_assert!(text.contains(&alone[1..alone.len() - 1]));
            }
        }
    }

    #[test]
    fn doubtful_definitions_give_no_labels() {
        for definition in ["('ok','?')", "('a',x'ff')", "('a','b", "('a''b)", "('a' 'b')", "()", ""]
        {
            assert_eq!(parse(definition), None, "{definition}");
        }
    }
}
