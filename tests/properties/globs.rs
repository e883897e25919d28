//! Any text is either refused as a glob, or matches as the manual says.

use discovery_core::filter::{Filter, FilterSettings};
use proptest::prelude::*;

use crate::fake::table;
use crate::seeded;

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Any,
    One,
    Dot,
    Literal(char),
}

fn tokens(glob: &str) -> Option<Vec<Token>> {
    let mut chars = glob.chars();
    let mut tokens = Vec::new();
    while let Some(c) = chars.next() {
        tokens.push(match c {
            '*' => Token::Any,
            '?' => Token::One,
            '.' => Token::Dot,
            '\\' => Token::Literal(chars.next()?),
            _ => Token::Literal(c),
        });
    }
    Some(tokens)
}

fn matches(tokens: &[Token], name: &[char]) -> bool {
    match (tokens, name) {
        ([], []) => true,
        ([Token::Any, rest @ ..], _) => (0..=name.len()).any(|skip| matches(rest, &name[skip..])),
        ([Token::One, rest @ ..], [_, name @ ..]) => matches(rest, name),
        ([Token::Literal(wanted), rest @ ..], [c, name @ ..]) => wanted == c && matches(rest, name),
        _ => false,
    }
}

/// `None` for a malformed glob.
fn by_backtracking(glob: &str, schema: &str, name: &str) -> Option<bool> {
    let tokens = tokens(glob)?;
    let fits = |tokens, text: &str| matches(tokens, &text.chars().collect::<Vec<_>>());
    match tokens.split(|token| *token == Token::Dot).collect::<Vec<_>>()[..] {
        [table] => Some(fits(table, name)),
        [first @ [_, ..], second @ [_, ..]] => Some(fits(first, schema) && fits(second, name)),
        _ => None,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn a_mangled_glob_is_refused_or_matched_exactly(
        glob in r"[aÿ**?.\\(\[]{1,5}",
        schema in "[aÿ.]{1,2}",
        name in r"[aÿ.*\\(\n]{1,3}",
    ) {
        let expected = by_backtracking(&glob, &schema, &name);
        let filter = Filter::new(FilterSettings { table_globs: vec![glob], ..FilterSettings::default() }, Vec::new());
        prop_assert_eq!(filter.ok().map(|filter| filter.judge(&table(&schema, &name)).is_included()), expected);
    }
}
