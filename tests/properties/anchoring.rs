//! A pattern matches a whole name or not at all, whatever it contains.

use discovery_core::filter::{Filter, FilterSettings};
use proptest::prelude::*;
use serde_json::json;

use crate::fake::{filter, table};
use crate::seeded;

/// Whether the pattern selects the name. As an exclusion, it must do the exact opposite.
fn selects(pattern: &str, name: &str) -> bool {
    let judge =
        |setting: &str| filter(json!({setting: [pattern]})).judge(&table("s", name)).is_included();
    let selected = judge("table_patterns");
    assert_eq!(judge("exclude_table_patterns"), !selected);
    selected
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_alternation_matches_its_branches_only(
        branches in prop::collection::vec("[ab]{1,3}", 1..4),
        name in "[ab]{1,4}",
    ) {
        prop_assert_eq!(selects(&branches.join("|"), &name), branches.contains(&name));
    }

    #[test]
    fn no_flag_lets_a_pattern_match_one_line_of_a_name(
        word in "[a-c]{1,3}",
        other in "[a-c]{0,2}",
        template in prop::sample::select(vec![
            "@", "(?m)@", "(?m)^@$", "(?s)@", "(?x) @ # comment", "(?x)@#", "(?mR)^@$", "@|@", "(?U)@",
        ]),
    ) {
        let pattern = template.replace('@', &word);
        prop_assert!(selects(&pattern, &word));
        for name in [format!("{word}\n{other}"), format!("{other}\n{word}"), format!("{word}x")] {
            prop_assert!(!selects(&pattern, &name), "{:?} matched {:?}", pattern, name);
        }
    }

    #[test]
    fn a_flag_stays_within_its_own_entry(first in "[a-c]{1,3}", second in "[d-f]{1,3}") {
        let filter = filter(json!({"table_patterns": [format!("(?i){first}"), second]}));
        prop_assert!(filter.judge(&table("s", &first.to_uppercase())).is_included());
        prop_assert!(!filter.judge(&table("s", &second.to_uppercase())).is_included());
    }

    #[test]
    fn an_escaped_name_matches_itself_and_no_extension_of_it(name in "[a-z](?s:.){0,8}", extra in "(?s:.)") {
        let pattern = regex::escape(&name);
        let (longer_after, longer_before) = (format!("{name}{extra}"), format!("{extra}{name}"));
        prop_assert!(selects(&pattern, &name));
        prop_assert!(!selects(&pattern, &longer_after) && !selects(&pattern, &longer_before));
    }

    /// The oracle wraps the text naively, which is sound for expressions without flags.
    #[test]
    fn any_expression_agrees_with_a_plainly_anchored_one(
        pattern in r"([ab.|()*+?^$]|\[ab\]|\{2\}){1,7}",
        name in "[ab\n]{1,3}",
    ) {
        if regex::Regex::new(&pattern).is_ok() {
            let oracle = regex::Regex::new(&format!(r"\A(?:{pattern})\z")).unwrap();
            prop_assert_eq!(selects(&pattern, &name), oracle.is_match(&name));
        } else {
            let settings = FilterSettings { table_patterns: vec![pattern], ..FilterSettings::default() };
            prop_assert!(Filter::new(settings, Vec::new()).is_err());
        }
    }
}

#[test]
fn unbalanced_groups_cannot_break_out_of_the_anchors() {
    let settings =
        FilterSettings { table_patterns: vec!["a)|(b".into()], ..FilterSettings::default() };
    let error = Filter::new(settings, Vec::new()).unwrap_err().to_string();
    assert!(error.contains("not a valid regular expression"), "{error}");
}

#[test]
fn patterns_never_see_the_schema() {
    let filter = filter(json!({"table_patterns": [r"public\.orders", "public.*"]}));
    assert!(!filter.judge(&table("public", "orders")).is_included());
}
