//! Seeded property tests of inference, judged by an independent validator.

#![cfg(test)]

use flow_schemas::{Inference, parse_document};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn scalar() -> impl Strategy<Value = Value> {
    let texts = [
        "",
        "7",
        "-1.5e3",
        "NaN",
        "2024-02-29",
        "2023-02-29",
        "2024-01-01T00:00:00+05:30",
        "2024-01-01T24:00:00Z",
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "😀😀😀",
    ];
    let near_a_power = (0..19_u32, -1..=1_i64, prop_oneof![Just(1), Just(-1)]);
    prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        near_a_power.prop_map(|(exponent, off, sign)| ((10_i64.pow(exponent) + off) * sign).into()),
        prop::sample::select(texts.to_vec()).prop_map(Value::from),
    ]
}

/// Some are past the limit on depth, and a few together pass the one on locations.
fn document() -> impl Strategy<Value = Value> {
    let nested = scalar().prop_recursive(4, 30, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map("[a-d]", inner, 0..4).prop_map(Value::from_iter)
        ]
    });
    let deep = (nested.clone(), 9..15)
        .prop_map(|(value, depth)| (0..depth).fold(value, |it, _| json!({"a": it})));
    let wide = btree_map("[a-z]{2}", nested.clone(), 100..150).prop_map(Value::from_iter);
    prop_oneof![8 => nested, 1 => deep, 1 => wide.clone(), 1 => wide.prop_map(|wide| json!({"a": wide}))]
}

fn infer(documents: &[Value]) -> Inference {
    let mut inference = Inference::default();
    for document in documents {
        inference.widen(&parse_document(document.to_string().as_bytes()).unwrap());
    }
    inference
}

fn merged(a: &Inference, b: &Inference) -> Inference {
    Inference::merged([a.clone(), b.clone()])
}

fn admits(inference: &Inference, documents: &[Value]) -> bool {
    let validator = jsonschema::draft202012::options()
        .should_validate_formats(true)
        .with_format("integer", |text: &str| text.parse::<i128>().is_ok())
        .with_format("number", |text: &str| text.parse::<f64>().is_ok())
        .build(&inference.to_schema())
        .unwrap();
    documents.iter().all(|document| validator.is_valid(document))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 100, ..ProptestConfig::default() })]

    #[test]
    fn every_document_validates_and_changes_nothing_again(documents in vec(document(), 0..10)) {
        let inference = infer(&documents);
        prop_assert!(admits(&inference, &documents));
        prop_assert_eq!(infer(&[documents.clone(), documents].concat()), inference);
    }

    #[test]
    fn a_saved_result_reads_back_as_it_was(documents in vec(document(), 0..10)) {
        let inference = infer(&documents);
        let saved = serde_json::from_str(&inference.to_schema().to_string()).unwrap();
        prop_assert_eq!(Inference::from_schema(&saved).unwrap(), inference);
    }

    #[test]
    fn merging_is_commutative_and_idempotent_and_admits_both(left in vec(document(), 0..8), right in vec(document(), 0..8)) {
        let (a, b) = (infer(&left), infer(&right));
        let both = merged(&a, &b);
        prop_assert_eq!(&merged(&b, &a), &both);
        prop_assert_eq!(&merged(&both, &both), &both);
        prop_assert!(admits(&both, &[left, right].concat()));
    }
}

#[test]
fn a_document_that_is_folded_before_its_end_validates_and_so_do_earlier_ones() {
    let wide = |width: usize, value: &dyn Fn(usize) -> Value| -> Value {
        (0..width).map(|n| (format!("k{n}"), value(n))).collect()
    };
    let documents = [
        json!({"k998": "text", "k999": [true]}),
        wide(1500, &|n| wide(40, &|m| json!([n * m]))),
        (0..60).map(|n| json!({format!("k{n}"): wide(900, &Value::from)})).collect(),
    ];
    assert!(admits(&infer(&documents), &documents));
}
