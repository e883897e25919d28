//! Recommended names are valid in Flow, and distinct under its folding.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use caseless::Caseless;
use itertools::Itertools;
use proptest::prelude::*;
use regex::Regex;
use serde_json::json;
use unicode_normalization::{UnicodeNormalization, is_nfkc};

use crate::fake::{FakeCatalog, discover, table};
use crate::seeded;

static FLOW_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\A[\p{L}\p{N}_.-]+/[\p{L}\p{N}_.-]+\z").unwrap());

fn identifier() -> impl Strategy<Value = String> {
    prop_oneof![
        // Few characters, many of them equal under some folding, so that collisions are common.
        6 => "[aAsSßẞſkK\u{212A}σςΣİıiﬁé\u{301}./ _]{1,2}",
        2 => "(?s:.){1,6}",
        1 => "界{126}[ab]",
    ]
}

fn recommended(names: &BTreeSet<(String, String)>, settings: serde_json::Value) -> Vec<String> {
    let tables = names.iter().map(|(schema, name)| table(schema, name)).collect();
    let catalog = Arc::new(FakeCatalog { tables, ..FakeCatalog::default() });
    let bindings = discover(&catalog, settings).unwrap();
    bindings.iter().map(|binding| binding["recommendedName"].as_str().unwrap().into()).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn names_are_valid_and_distinct(
        tables in prop::collection::btree_set((prop_oneof!["[sS]", identifier()], identifier()), 1..60),
    ) {
        let names = recommended(&tables, json!({}));
        prop_assert_eq!(names.len(), tables.len());
        for name in &names {
            prop_assert!(FLOW_NAME.is_match(name) && is_nfkc(name) && name.len() <= 420, "{:?}", name);
            prop_assert!(name.split('/').all(|token| token != "." && token != ".."), "{:?}", name);
        }
        let mut folded = names.iter().map(|name| name.nfd().default_case_fold().nfkc().collect::<String>());
        prop_assert!(folded.all_unique(), "{:?}", names);
    }

    #[test]
    fn a_pattern_does_not_change_a_name(
        tables in prop::collection::btree_set(("[sS]", "[aAbB]{1,2}"), 1..12),
    ) {
        let all = recommended(&tables, json!({}));
        let picked = recommended(&tables, json!({"table_patterns": ["[ab]+"]}));
        prop_assert!(picked.iter().all(|name| all.contains(name)), "{:?} in {:?}", picked, all);
    }
}
