//! Reads any JSON that a database can hold, straight from its text. A tree of values would take up
//! to fifty times the memory.
//!
//! What `serde_json` refuses gets a stand-in of the same type: very deep values are emptied, huge
//! numbers become the largest float, and broken surrogate pairs are replaced.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Map, Number, Value};

/// Deeper than inference or a generated schema ever looks.
const KEPT_DEPTH: usize = 64;

/// The text of one valid JSON value.
pub struct Json<'t>(&'t str);

/// The outermost level of a [`Json`].
pub(crate) enum Content<'t> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'t, str>),
    Array(Items<'t>),
    Object(Members<'t>),
}

/// What is left of an array or an object, from the punctuation before its next value.
pub(crate) struct Items<'t>(&'t str);

pub(crate) struct Members<'t>(Items<'t>);

pub fn parse_document(json: &[u8]) -> serde_json::Result<Json<'_>> {
    serde_json::from_slice(json).map(|raw: &RawValue| Json(raw.get()))
}

impl<'t> Json<'t> {
    pub(crate) fn text(&self) -> &'t str {
        self.0
    }

    pub(crate) fn content(&self) -> Content<'t> {
        let text = self.0;
        match text.as_bytes()[0] {
            b'n' => Content::Null,
            b't' => Content::Bool(true),
            b'f' => Content::Bool(false),
            b'"' => Content::String(unquoted(text)),
            b'[' => Content::Array(Items(text)),
            b'{' => Content::Object(Members(Items(text))),
            first => {
                let largest = || Number::from_f64(if first == b'-' { f64::MIN } else { f64::MAX });
                text.parse().ok().or_else(largest).map_or(Content::Null, Content::Number)
            }
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        serde_json::from_str(self.0).unwrap_or_else(|_| self.stand_in(0))
    }

    fn stand_in(&self, depth: usize) -> Value {
        match self.content() {
            Content::Null => Value::Null,
            Content::Bool(flag) => flag.into(),
            Content::Number(number) => number.into(),
            Content::String(text) => text.into(),
            Content::Array(_) if depth == KEPT_DEPTH => Value::Array(Vec::new()),
            Content::Object(_) if depth == KEPT_DEPTH => Value::Object(Map::new()),
            Content::Array(items) => items.map(|item| item.stand_in(depth + 1)).collect(),
            Content::Object(members) => {
                members.map(|(name, it)| (name, it.stand_in(depth + 1))).collect()
            }
        }
    }
}

impl<'t> Iterator for Items<'t> {
    type Item = Json<'t>;

    fn next(&mut self) -> Option<Json<'t>> {
        let rest = self.0.trim_ascii_start().strip_prefix(['[', '{', ',', ':'])?.trim_ascii_start();
        if rest.starts_with([']', '}']) {
            return None;
        }
        let item = <&RawValue>::deserialize(&mut Deserializer::from_str(rest)).ok()?.get();
        self.0 = &rest[item.len()..];
        Some(Json(item))
    }
}

impl<'t> Iterator for Members<'t> {
    type Item = (Cow<'t, str>, Json<'t>);

    fn next(&mut self) -> Option<Self::Item> {
        Some((unquoted(self.0.next()?.0), self.0.next()?))
    }
}

fn unquoted(string: &str) -> Cow<'_, str> {
    if !string.contains('\\') {
        return string[1..string.len() - 1].into();
    }
    let text = serde_json::from_str::<String>(string)
        .or_else(|_| serde_json::from_str(&without_half_pairs(string)));
    text.unwrap_or_default().into()
}

fn without_half_pairs(json: &str) -> Cow<'_, str> {
    // Whole pairs and other escapes are matched too, so that no search starts within one.
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.")
            .expect("the pattern is valid")
    });
    ESCAPE.replace_all(json, |escape: &Captures<'_>| {
        if escape.get(1).is_some() { r"\ufffd".to_owned() } else { escape[0].to_owned() }
    })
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
        let document = parse_document(json.as_bytes()).unwrap().to_value();
        assert!(document["deep"].is_array());
        assert_eq!(document["\u{fffd}"], "a\u{fffd}\\ud800😀");
        assert_eq!([&document["huge"], &document["fine"]], [&json!(f64::MIN), &json!(1)]);
        assert!(parse_document(b"{\"a\":1e999,}").is_err());
    }

    #[test]
    fn spaces_and_punctuation_in_text_do_not_mislead() {
        let json =
            " {\t\"a\\\"\" :\r\n[ ] , \"\" : [ { } , \"],\" , -1.5e1 , true , false , null ] } ";
        let document = parse_document(json.as_bytes()).unwrap();
        assert_eq!(document.stand_in(0), json.parse::<Value>().unwrap());
    }
}
