//! `sql-discover infer`

use std::fmt::Write;
use std::fs;

use serde_json::{Value, json};

use crate::support::assert_contains;
use crate::support::run::{Run, sql_discover};

pub fn trials() -> Vec<libtest_mimic::Trial> {
    offline![
        the_example_is_inferred_and_read_back_unchanged,
        earlier_results_are_widened_and_merged,
        ever_new_keys_fold_and_the_top_level_stays,
        bad_input_is_explained,
        empty_input_is_warned_of,
        a_long_line_is_read_and_an_endless_one_refused,
        both_values_of_a_repeated_name_fit,
    ]
}

fn infer(args: &[&str], input: &str) -> Run {
    Run::of(sql_discover().arg("infer").args(args), input.as_bytes())
}

fn schema(run: &Run) -> Value {
    serde_json::from_str(run.text()).unwrap()
}

/// The example is also the fixture of the stored format, hash included.
fn the_example_is_inferred_and_read_back_unchanged() {
    let expected = include_str!("../../../examples/events.schema.json");
    assert_eq!(infer(&["examples/events.jsonl"], "").text(), expected);
    assert_eq!(infer(&["--from", "examples/events.schema.json"], "").text(), expected);
}

fn earlier_results_are_widened_and_merged() {
    let folder = tempfile::tempdir().unwrap();
    let [nothing, a, b] =
        ["nothing", "a", "b"].map(|name| folder.path().join(name).display().to_string());
    let (first, second) = ("{\"n\":42,\"s\":\"7\"}\n", "\n{\"s\":\"1.5\",\"t\":[null]}\r\n");
    for (path, input) in [(&nothing, ""), (&a, first), (&b, second)] {
        infer(&["-o", path], input).succeeded();
    }
    let whole = schema(&infer(&[], &[first, second].concat()));
    assert_eq!(whole["required"], json!(["s"]));
    assert_eq!(
        whole["properties"]["s"],
        json!({"type": "string", "format": "number", "minLength": 0, "maxLength": 4})
    );
    assert_eq!(schema(&infer(&["--from", &a], second)), whole);
    assert_eq!(schema(&infer(&["--from", &b, "--from", &nothing, "--from", &a], "")), whole);

    let hash = |input| schema(&infer(&["--from", &a], input))["x-schema-hash"].take();
    assert_eq!(hash(r#"{"s":"8","n":100}"#), hash(""));
    assert_ne!(hash(r#"{"s":"8","n":101}"#), hash(""));
}

fn ever_new_keys_fold_and_the_top_level_stays() {
    let mut input = String::new();
    for n in 0..20_000 {
        writeln!(input, r#"{{"id":{n},"by_user":{{"u{n}":{{"seen":true}}}},"zone":"a"}}"#).unwrap();
    }
    let run = infer(&[], &input);
    let schema = schema(&run);
    assert_eq!(schema["required"], json!(["by_user", "id", "zone"]));
    assert_eq!(schema["properties"]["by_user"]["additionalProperties"]["type"], "object");
    assert!(run.text().matches("\"type\"").count() <= 1000);
}

fn bad_input_is_explained() {
    let run = infer(&[], "{}\n\n{\"password\": hunter2}\n");
    assert_contains(run.error(), &["standard input", "line 3"]);
    assert!(!run.stderr.contains("hunter2"));

    let file = tempfile::NamedTempFile::new().unwrap();
    for (content, expected) in [
        (r#"{"type":"object","x-inference-version":2}"#, "upgrade"),
        (r#"{"address":"db"}"#, "not a schema"),
        (r##"{"type":"object","properties":{"a":{"$ref":"#"}}}"##, "$ref"),
        (r#"{"type":"obj"#, "not one JSON document"),
    ] {
        fs::write(&file, content).unwrap();
        assert_contains(infer(&["--from", file.path().to_str().unwrap()], "").error(), &[expected]);
    }
}

fn empty_input_is_warned_of() {
    assert_contains(&infer(&[], "\n").succeeded().stderr, &["no documents"]);
    assert_eq!(infer(&[], "{}\n").succeeded().stderr, "");
}

fn a_long_line_is_read_and_an_endless_one_refused() {
    let long = format!("[{}1]", "1,".repeat(1_000_000));
    assert_eq!(schema(&infer(&[], &long))["maxItems"], 1 << 20);
    assert_contains(infer(&["/dev/zero"], "").error(), &["line 1 is longer than 128 MiB"]);
    assert_contains(infer(&["--from", "/dev/zero"], "").error(), &["larger than 128 MiB"]);
    assert_contains(infer(&["--from", "/dev/stdin"], &long).error(), &["1000000 keys and values"]);
}

fn both_values_of_a_repeated_name_fit() {
    let schema = schema(&infer(&[], "{\"a\":null,\"b\":1}\n{\"a\":true,\"a\":null}"));
    assert_eq!(schema["properties"]["a"]["type"], json!(["boolean", "null"]));
    assert_eq!(schema["required"], json!(["a"]));
}
