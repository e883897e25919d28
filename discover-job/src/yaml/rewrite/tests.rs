use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::yaml::{parse, render};

#[track_caller]
fn assert_rewritten(before: &str, change: impl Fn(&mut Value), after: &str) {
    for line_break in ["\n", "\r\n"] {
        let before = before.replace('\n', line_break);
        let mut value = parse(&before).unwrap();
        change(&mut value);
        let after =
            if before.contains('\n') { after.replace('\n', line_break) } else { after.into() };
        assert_eq!(rewrite(&before, value).unwrap(), after);
    }
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

#[test]
fn only_what_changes_is_touched() {
    assert_rewritten(
        "# top\na:   'x'  # why\n\nb: |\n  text\n\n# last\nc: 0x1F",
        |it| (it["a"], it["d"]) = ("no".into(), json!({"e": {"f": 1e19}})),
        "# top\na: \"no\"  # why\n\nb: |\n  text\n\n# last\nc: 0x1F\nd:\n  e: {f: 1.0e+19}",
    );
}

#[test]
fn an_empty_list_becomes_a_block_below_its_comment() {
    for empty in ["a: [] # none yet\nz: 1\n", "a: # none yet\nz: 1\n"] {
        assert_rewritten(
            empty,
            |it| it["a"] = json!([{"b": {"c": 1}, "d": 2}]),
            "a: # none yet\n  - b: {c: 1}\n    d: 2\nz: 1\n",
        );
    }
}

#[test]
fn a_removed_item_leaves_its_comments() {
    assert_rewritten(
        "a:\n# first - or not\n- b: 1 # one\n  c: 2\n- b: 3\n-\n  b: 4\n",
        |it| {
            (it["a"][0], it["a"][2], it["a"][1]["c"]) = (removed(), removed(), true.into());
            push(&mut it["a"], 5.into());
        },
        "a:\n# first - or not\n# one\n- b: 3\n  c: true\n- 5\n",
    );
    assert_rewritten("a:\n  - 1 # one\n", |it| it["a"][0] = removed(), "a: [] # one\n");
}

#[test]
fn a_new_item_comes_after_all_that_belongs_to_the_last() {
    for last in ["  - b: 1\n    # c: 2\n", "  - b: |+\n      text\n\n"] {
        let (before, after) =
            (format!("a:\n{last}  # end\n"), format!("a:\n{last}  - 3\n  # end\n"));
        assert_rewritten(&before, |it| push(&mut it["a"], 3.into()), &after);
    }
}

#[test]
fn a_comment_between_brackets_stays_beside_its_item() {
    for before in ["a: [\n  1, # one\n  ]\n", "a: [\n  1 # one\n  ]\n"] {
        assert_rewritten(
            before,
            |it| it["a"] = json!([1, 2, 3]),
            "a: [\n  1, # one\n  2,\n  3,\n  ]\n",
        );
    }
}

#[test]
fn json_stays_json() {
    assert_rewritten(
        "{\n\t\"a\": [1, 2, 3],\n\t\"b\": []\n}\n",
        |it| {
            (it["a"][0], it["a"][2], it["c"]) = (removed(), removed(), "x".into());
            push(&mut it["b"], json!({"d": null}));
        },
        "{\n\t\"a\": [2],\n\t\"b\": [\n\t  {\n\t    \"d\": null\n\t  }\n\t],\n\t\"c\": \"x\"\n}\n",
    );
}

#[test]
fn an_alias_is_written_out_only_where_it_would_go_wrong() {
    assert_rewritten(
        "a: &x {n: 1}\nb: *x\nc: &y {n: 1}\nd: *y\ne:\n  <<: *y\n  m: 2\n",
        |it| (it["a"]["n"], it["e"]["n"]) = (2.into(), 3.into()),
        "a: &x {n: 2}\nb: {\"n\": 1}\nc: &y {n: 1}\nd: *y\ne:\n  <<: *y\n  m: 2\n  \"n\": 3\n",
    );
}

#[test]
fn a_renamed_key_keeps_what_is_under_it() {
    assert_rewritten(
        "a:\n  b:  1 # kept\n",
        |it| *it = json!({"c": it["a"]}),
        "c:\n  b:  1 # kept\n",
    );
}

#[test]
fn faults_are_reported_by_line_without_the_text() {
    let bomb = (1..10).fold("a0: &a0 [x,x,x,x,x,x,x,x,x]".to_owned(), |text, n| {
        format!("{text}\na{n}: &a{n} [{}]", vec![format!("*a{}", n - 1); 9].join(","))
    });
    for (text, expected) in [
        ("a: 1\nb: *secret\n", "line 2: it is not valid YAML"),
        ("a: 1\n\na: secret\n", "line 3: a key is given twice"),
        ("a: 1\n---\nsecret\n", "line 3: a second document"),
        (&bomb, "line 7: its aliases"),
    ] {
        let error = parse(text).unwrap_err().to_string();
        assert!(error.starts_with(expected) && !error.contains("secret"), "{error}");
    }
}

fn document() -> impl Strategy<Value = Value> {
    let text = prop_oneof![
        "[a-c]",
        "(no|~|1e3|<<|- a|a: b|a #b| |'|\u{85}|é)",
        any::<String>(),
        Just("k".repeat(1100))
    ];
    let leaf = prop_oneof![
        any::<Option<i8>>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text.prop_map(Value::from)
    ];
    let key = || prop_oneof![9 => "[a-c]", 1 => "(no|1|<<|a: b|\n|é)"];
    let nested = leaf.prop_recursive(3, 20, 3, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(key(), inner, 0..4).prop_map(Value::from_iter)
        ]
    });
    btree_map(key(), nested, 0..4).prop_map(|entries| json!({"root": entries}))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 1500, ..ProptestConfig::default() })]

    #[test]
    fn any_document_becomes_any_other_and_loses_no_comment(old in document(), new in document()) {
        let mut block = String::new();
        render::entry(Some("root"), &old["root"], 0, &mut block);
        let commented = |text: &str| text.split('\n').zip(0..).map(|(line, n)| format!("{line} #note{n};")).join("\n");
        let json = render::escaped(&format!("{old:#}"));
        let bracketed = commented(&format!("---\n{json}"));
        let flow = format!("root: {}", render::flow(&old["root"]));
        for text in [commented(&block), flow, bracketed, render::escaped(&old.to_string()), json] {
            prop_assert_eq!(&parse(&text).unwrap(), &old);
            let rewritten = rewrite(&text, new.clone());
            prop_assert!(rewritten.is_some(), "{}\ngave\n{:?}", text, attempt(&text, &new));
            let rewritten = rewritten.unwrap();
            let options = serde_saphyr::options! { strict_booleans: true };
            prop_assert_eq!(&serde_saphyr::from_str_with_options::<Value>(&rewritten, options).unwrap(), &new);
            prop_assert_eq!(rewritten.matches("#note").count(), text.matches("#note").count());
            prop_assert_eq!(serde_json::from_str::<Value>(&rewritten).is_ok(), text.starts_with('{'));
        }
    }
}
