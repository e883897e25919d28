//! Parses any JSON that a database can hold.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

/// Deeper than inference or a generated schema ever looks.
const KEPT_DEPTH: usize = 64;

/// What `serde_json` refuses gets a stand-in of the same type: very deep values are emptied, huge
/// numbers become the largest float, and broken surrogate pairs are replaced.
pub fn parse_document(json: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(json)
        .or_else(|_| stand_in(serde_json::from_slice(&without_half_pairs(json))?, 0))
}

fn without_half_pairs(json: &[u8]) -> Cow<'_, [u8]> {
    // Whole pairs and other escapes are matched too, so that no search starts within one.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][[:xdigit:]]{2})|\\.")
            .expect("the pattern is valid")
    });
    ESCAPE.replace_all(json, |escape: &Captures<'_>| {
        if escape.get(1).is_some() { br"\ufffd".to_vec() } else { escape[0].to_vec() }
    })
}

fn stand_in(raw: &RawValue, depth: usize) -> serde_json::Result<Value> {
    let json = raw.get();
    let inner = |raw| stand_in(raw, depth + 1);
    match json.as_bytes()[0] {
        b'[' if depth == KEPT_DEPTH => Ok(Value::Array(Vec::new())),
        b'{' if depth == KEPT_DEPTH => Ok(Value::Object(serde_json::Map::new())),
        b'[' => serde_json::from_str::<Vec<_>>(json)?.into_iter().map(inner).collect(),
        b'{' => {
            let properties: BTreeMap<String, _> = serde_json::from_str(json)?;
            properties.into_iter().map(|(name, raw)| Ok((name, inner(raw)?))).collect()
        }
        b'"' => serde_json::from_str(json),
        first => serde_json::from_str(json).or_else(|_| {
            Ok(Number::from_f64(if first == b'-' { f64::MIN } else { f64::MAX }).into())
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_a_database_accepts_is_parsed_and_nothing_else() {
        let deep = ["[".repeat(1000), "]".repeat(1000)].concat();
        let json = format!(
            r#"{{"deep":{deep},"huge":-1e999,"\udc00":"a\ud800\\ud800\ud83d\ude00","fine":1}}"#
        );
        let document = parse_document(json.as_bytes()).unwrap();
        assert!(document["deep"].is_array());
        assert_eq!(document["\u{fffd}"], "a\u{fffd}\\ud800😀");
        assert_eq!([&document["huge"], &document["fine"]], [&json!(f64::MIN), &json!(1)]);
        assert!(parse_document(b"{\"a\":1e999,}").is_err());
    }
}
