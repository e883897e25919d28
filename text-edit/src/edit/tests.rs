use itertools::Itertools;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Document, render};
use crate::packed;

const ROOT: &[&str] = &[];

fn parse(text: &str) -> Document {
    Document::parse(text.into()).unwrap()
}

#[track_caller]
fn assert_edited(before: &str, edit: impl Fn(Document) -> Document, after: &str) {
    for line_break in ["\n", "\r\n"] {
        let before = before.replace('\n', line_break);
        let after =
            if before.contains('\n') { after.replace('\n', line_break) } else { after.into() };
        assert_eq!(edit(parse(&before)).into_text().unwrap(), after);
    }
}

#[track_caller]
fn assert_rewritten(before: &str, change: impl Fn(&mut Document), after: &str) {
    let edit = |mut document| {
        change(&mut document);
        document
    };
    assert_edited(before, edit, after);
}

#[test]
fn only_what_changes_is_touched() {
    assert_rewritten(
        "# top\na:   'x'  # why\n\nb: |\n  text\n\n# last\nc: 0x1F",
        |it| {
            it.set(&["a"], "no".into());
            it.set(&["d", "e", "f"], 1e19.into());
        },
        "# top\na: \"no\"  # why\n\nb: |\n  text\n\n# last\nc: 0x1F\nd:\n  e: {f: 1.0e+19}",
    );
}

#[test]
fn a_packed_mapping_is_edited_like_any_other() {
    let before = "a:\n  big: &it\n    x: 1 # why\nb: {big: *it}\nc:\n  big:\n    x: 1 # why\n";
    let edit = |key| {
        let (mut document, ()) = Document::parse_with(before.into(), key, |_, _| ()).unwrap();
        assert_eq!(packed::is_packed(&document.value()["c"]["big"]), key.is_some());
        let new = json!({"y": {"z": [1]}});
        document.set(&["c", "big", "w"], 2.into());
        document.set(&["d", "big"], if key.is_some() { packed::pack(new) } else { new });
        document.into_text().unwrap()
    };
    assert_eq!(edit(Some("big")), format!("{before}    w: 2\nd:\n  big:\n    \"y\": {{z: [1]}}\n"));
    assert_eq!(edit(Some("big")), edit(None));
}

#[test]
fn packing_changes_no_edit_whatever_the_layout() {
    for layout in [
        "big:\n  x: 1 # é\n  y: |\n    text  \nz: 1\n",
        "big:\n  x: 1\n  y: |+\n    text\n\n\nz: 1\n",
        "a:\n- big:\n    x: 1\n    y: >2\n        deep\n    # below\nbig:\n  x: 1\n  ? w\n  : 1\n  y:\n  - \n  z:",
        "? big\n: x: 1\n  y: 2\n",
        "big: {x: 1, # é\n  y: [2]}\nz: 1\n",
        "big: !!map\n  x: !!str 1\n  big:\n    x: 1\n",
        "big:\n  x: &v 1\n  y: &w 1\na: [*v, *w]\n",
        "a: &v 1\nbig:\n  x: *v\n  y: *v\n",
        "a: &all\n  big:\n    x: 1\nb: *all\n<<: {c: {big: {x: 1}}}\nbig: {x: 1}\n",
        "%TAG !e! tag:example.com,2000:\n---\nbig:\n  x: 1\n  y: !e!mine 2\n",
    ] {
        for text in [layout.to_owned(), layout.replace('\n', "\r\n")] {
            let [plain, packed] = [None, Some("big")].map(|key| {
                let (mut document, ()) =
                    Document::parse_with(text.clone(), key, |_, _| ()).unwrap();
                let value = packed::unpack_all(document.value()).into_owned();
                document.set(&["big", "x"], 2.into());
                (value, document.into_text().expect(layout))
            });
            assert_eq!(packed, plain);
        }
    }
}

#[test]
fn a_fault_in_a_packed_mapping_is_reported_at_its_place() {
    let text = "a: 1\nbig:\n  x: 1\n  x: 2\n";
    let error = Document::parse_with(text.into(), Some("big"), |_, _| ()).err().unwrap();
    assert!(error.to_string().starts_with("line 4, column 3: a setting is given twice"));
}

#[test]
fn an_empty_list_becomes_a_block_below_its_comment() {
    for empty in ["a: [] # none yet\nz: 1\n", "a: # none yet\nz: 1\n"] {
        assert_rewritten(
            empty,
            |it| it.set(&["a"], json!([{"b": {"c": 1}, "d": 2}])),
            "a: # none yet\n  - b: {c: 1}\n    d: 2\nz: 1\n",
        );
    }
}

#[test]
fn a_removed_item_leaves_its_comments() {
    assert_rewritten(
        "a:\n# first - or not\n- b: 1 # one\n  c: 2\n- b: 3\n-\n  b: 4\n",
        |it| {
            it.remove(&["a", "0"]);
            it.remove(&["a", "2"]);
            it.set(&["a", "1", "c"], true.into());
            it.append(&["a"], 5.into());
        },
        "a:\n# first - or not\n# one\n- b: 3\n  c: true\n- 5\n",
    );
    assert_rewritten("a:\n  - 1 # one\n", |it| it.remove(&["a", "0"]), "a: [] # one\n");
}

#[test]
fn a_new_item_comes_after_all_that_belongs_to_the_last() {
    for last in ["  - b: 1\n    # c: 2\n", "  - b: |+\n      text\n\n"] {
        let (before, after) =
            (format!("a:\n{last}  # end\n"), format!("a:\n{last}  - 3\n  # end\n"));
        assert_rewritten(&before, |it| it.append(&["a"], 3.into()), &after);
    }
}

#[test]
fn a_comment_between_brackets_stays_beside_its_item() {
    for before in ["a: [\n  1, # one\n  ]\n", "a: [\n  1 # one\n  ]\n"] {
        assert_rewritten(
            before,
            |it| it.set(&["a"], json!([1, 2, 3])),
            "a: [\n  1, # one\n  2,\n  3,\n  ]\n",
        );
    }
}

#[test]
fn json_stays_json() {
    assert_rewritten(
        "{\n\t\"a\": [1, 2, 3],\n\t\"b\": []\n}\n",
        |it| {
            it.remove(&["a", "0"]);
            it.remove(&["a", "2"]);
            it.set(&["c"], "x".into());
            it.append(&["b"], json!({"d": null}));
        },
        "{\n\t\"a\": [2],\n\t\"b\": [\n\t\t{\n\t\t\t\"d\": null\n\t\t}\n\t],\n\t\"c\": \"x\"\n}\n",
    );
}

#[test]
fn an_alias_is_written_out_only_where_it_would_go_wrong() {
    assert_rewritten(
        "a: &x {n: 1}\nb: *x\nc: &y {n: 1}\nd: *y\ne:\n  <<: *y\n  m: 2\n",
        |it| {
            it.set(&["a", "n"], 2.into());
            it.set(&["e", "n"], 3.into());
        },
        "a: &x {n: 2}\nb: {\"n\": 1}\nc: &y {n: 1}\nd: *y\ne:\n  <<: *y\n  m: 2\n  \"n\": 3\n",
    );
}

#[test]
fn a_renamed_key_keeps_what_is_under_it() {
    assert_rewritten(
        "a:\n  b:  1 # kept\n",
        |it| it.rename(ROOT, "a", "c"),
        "c:\n  b:  1 # kept\n",
    );
}

#[test]
fn no_text_can_pass_for_a_removal() {
    let mut document = parse("a: [x, \"\\0removed\\0\", null]\n");
    document.remove(&["a", "0"]);
    assert_eq!(
        ["0", "1", "2"].map(|index| document.is_removed(&["a", index])),
        [true, false, false]
    );
    assert_eq!(document.into_text().unwrap(), "a: [\"\\0removed\\0\", null]\n");
}

#[test]
fn setting_a_removed_entry_brings_it_back() {
    let change = |it: &mut Document| {
        it.remove(&["a"]);
        it.set(&["a", "c"], 2.into());
    };
    assert_rewritten("a: {b: 1}\n", change, "a: {c: 2}\n");
}

#[test]
fn a_moved_setting_takes_its_comments_and_spelling() {
    let setting = "old:\n  # above\n  a: # beside\n    - 007\n    # below\n  z: 1\n";
    let lines = "  # above\n  b: # beside\n    - 007\n    # below\n";
    let wider = "    # above\n    b: # beside\n      - 007\n      # below\n";
    for (before, after) in [
        (format!("# top\n{setting}"), format!("# top\nnew:\n{lines}old:\n  z: 1\n")),
        (format!("new: # none\n{setting}"), format!("new: # none\n{lines}old:\n  z: 1\n")),
        (format!("{setting}new:\n    c: 2\n"), format!("old:\n  z: 1\nnew:\n    c: 2\n{wider}")),
        (
            format!("new:\n  b: 2\n{setting}"),
            "new:\n  # above\n  # beside\n  # below\n  b: 2\nold:\n  z: 1\n".into(),
        ),
        ("old: {a: no, z: 1} # c\n".into(), "old: {z: 1} # c\nnew: {b: \"no\"}\n".into()),
    ] {
        assert_edited(&before, |it| it.move_setting(["old", "a"], ["new", "b"]).unwrap(), &after);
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
            let [rewritten, with_packing] = [None, Some("a")].map(|key| {
                let (mut document, ()) = Document::parse_with(text.clone(), key, |_, _| ()).unwrap();
                assert_eq!(*packed::unpack_all(document.value()), old);
                document.set(ROOT, new.clone());
                document.into_text()
            });
            prop_assert_eq!(&rewritten, &with_packing);
            prop_assert!(rewritten.is_some(), "{}", text);
            let rewritten = rewritten.unwrap();
            let options = serde_saphyr::options! { strict_booleans: true };
            prop_assert_eq!(&serde_saphyr::from_str_with_options::<Value>(&rewritten, options).unwrap(), &new);
            prop_assert_eq!(rewritten.matches("#note").count(), text.matches("#note").count());
            prop_assert_eq!(serde_json::from_str::<Value>(&rewritten).is_ok(), text.starts_with('{'));
        }
    }
}
