//! Mends JSON that databases store and hosts' parsers refuse.

use std::borrow::Cow;
use std::ops::Range;

/// The strictest parser, Flow's, stops at 128 levels, and messages wrap a document in a few more.
const MAX_DEPTH: usize = 120;
/// A number without an exponent needs this many digits to pass the largest double.
const OVERFLOWING_DIGITS: usize = 309;

/// Takes valid JSON. It is borrowed if nothing is wrong with it.
pub fn mend(json: &[u8]) -> Cow<'_, [u8]> {
    let mut mender = Mender { json, mended: Vec::new(), copied: 0 };
    let (mut at, mut depth) = (0, 0);
    while let Some(byte) = json.get(at) {
        at = match byte {
            b'"' => mender.string(at),
            b'-' | b'0'..=b'9' => mender.number(at),
            b'[' | b'{' if depth == MAX_DEPTH => mender.quote(at..end_of_nested(json, at)),
            _ => {
                depth = depth_after(*byte, depth);
                at + 1
            }
        };
    }
    if mender.copied == 0 {
        return json.into();
    }
    mender.mended.extend(&json[mender.copied..]);
    mender.mended.into()
}

/// Each method takes a place in the JSON, and returns the place after what it handled.
struct Mender<'j> {
    json: &'j [u8],
    mended: Vec<u8>,
    /// How much of the JSON `mended` stands for.
    copied: usize,
}

impl Mender<'_> {
    fn string(&mut self, start: usize) -> usize {
        let end = end_of_string(self.json, start);
        let mut at = start;
        while let Some(skipped) = self.json[at..end].iter().position(|&byte| byte == b'\\') {
            at += skipped;
            at = match self.escaped_unit(at) {
                Some(0xD800..0xDC00)
                    if matches!(self.escaped_unit(at + 6), Some(0xDC00..0xE000)) =>
                {
                    at + 12
                }
                Some(0xD800..0xE000) => self.replace(at..at + 6, "\u{FFFD}"),
                _ => at + 2,
            };
        }
        end
    }

    /// The UTF-16 unit of a `\uXXXX`.
    fn escaped_unit(&self, at: usize) -> Option<u16> {
        let digits = self.json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    }

    fn number(&mut self, start: usize) -> usize {
        let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
        let end = start + self.json[start..].iter().take_while(is_numeric).count();
        let text = &self.json[start..end];
        let may_overflow =
            text.len() >= OVERFLOWING_DIGITS || text.iter().any(u8::is_ascii_alphabetic);
        if may_overflow && String::from_utf8_lossy(text).parse().is_ok_and(f64::is_infinite) {
            self.quote(start..end);
        }
        end
    }

    /// Turns a value into a string that holds its text.
    fn quote(&mut self, value: Range<usize>) -> usize {
        let text = serde_json::Value::from(String::from_utf8_lossy(&self.json[value.clone()]));
        self.replace(value, &text.to_string())
    }

    fn replace(&mut self, old: Range<usize>, new: &str) -> usize {
        self.mended.extend(&self.json[self.copied..old.start]);
        self.mended.extend(new.as_bytes());
        self.copied = old.end;
        old.end
    }
}

fn end_of_string(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while json[at] != b'"' {
        at += if json[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}

fn end_of_nested(json: &[u8], start: usize) -> usize {
    let (mut at, mut depth) = (start + 1, 1);
    while depth > 0 {
        depth = depth_after(json[at], depth);
        at = if json[at] == b'"' { end_of_string(json, at) } else { at + 1 };
    }
    at
}

fn depth_after(byte: u8, depth: usize) -> usize {
    match byte {
        b'[' | b'{' => depth + 1,
        b']' | b'}' => depth - 1,
        _ => depth,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    fn mended(json: &str) -> String {
        String::from_utf8(mend(json.as_bytes()).into()).unwrap()
    }

    #[test]
    fn only_what_a_parser_would_refuse_is_changed() {
        for (json, expected) in [
            (
                r#"[1e400,-1E+999,1e308,1e-400,"1e400",true]"#,
                r#"["1e400","-1E+999",1e308,1e-400,"1e400",true]"#,
            ),
            (r#"{"\udc00":"\ud83d\ude00\uD83Dx"}"#, r#"{"�":"\ud83d\ude00�x"}"#),
            (
                r#"["\\ud800","\ud800\ud800\udc00","\"\ud800"]"#,
                r#"["\\ud800","�\ud800\udc00","\"�"]"#,
            ),
        ] {
            assert_eq!(mended(json), expected);
        }
        let huge = "9".repeat(309);
        assert_eq!(mended(&huge), format!("\"{huge}\""));
    }

    #[test]
    fn what_is_too_deep_becomes_its_text() {
        let nested = |inner: &str| ["[".repeat(MAX_DEPTH), "]".repeat(MAX_DEPTH)].join(inner);
        assert_eq!(mended(&nested("1")), nested("1"));
        assert_eq!(mended(&nested(r#"{"]":[1]},2"#)), nested(r#""{\"]\":[1]}",2"#));
    }

    fn awkward_json() -> impl Strategy<Value = String> {
        let leaf = prop_oneof![
            r#""(a|é|\\\\|\\"|\[|\\u[dD][89a-f][0-9]{2}|\\u0041){0,6}""#,
            r"-?[1-9][0-9]{0,3}(\.5)?([eE][+-]?[1-4][0-9]{0,2})?",
            "true|false|null",
        ];
        leaf.prop_recursive(3, 12, 4, |inner| {
            (prop::collection::vec(inner, 0..4), 1..100_usize).prop_map(|(items, depth)| {
                ["[".repeat(depth), "]".repeat(depth)].join(&items.join(","))
            })
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

        /// Flow's parser falls back on this one.
        #[test]
        fn a_strict_parser_takes_the_result(json in awkward_json()) {
            let result = mended(&json);
            prop_assert!(result.parse::<Value>().is_ok(), "{}", result);
            prop_assert_eq!(mended(&result), result);
        }
    }
}
