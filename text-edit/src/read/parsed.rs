//! The questions that can be asked of a parsed text.

use serde_json::Value;

use super::error::line_at;
use super::tree::{Node, Tree};
use super::value::{Scalars, Values};
use super::{Limits, SyntaxError};

/// A *path* is the keys and indexes that lead to a value.
pub struct Parsed<'t> {
    text: &'t str,
    tree: Tree<'t>,
    packed_key: Option<&'static str>,
}

impl<'t> Parsed<'t> {
    pub fn new(text: &'t str, limits: Limits) -> Result<Self, SyntaxError> {
        Self::packing(text, limits, None)
    }

    /// In its [value](Self::value), each mapping under `packed_key` is [packed](super::packed).
    pub(crate) fn packing(
        text: &'t str,
        limits: Limits,
        packed_key: Option<&'static str>,
    ) -> Result<Self, SyntaxError> {
        Ok(Self { text, tree: Tree::parse(text, limits, packed_key)?, packed_key })
    }

    /// The whole document, with numbers and booleans typed as in YAML 1.2.
    pub fn value(&self) -> Result<Value, SyntaxError> {
        let mut values = self.values(Scalars::Typed);
        values.packed_key = self.packed_key;
        values.of(&self.tree.root)
    }

    /// The whole document, with every scalar but null as the text that was written.
    ///
    /// YAML would read the password `1.50` as 1.5, and the schema `true` as a boolean. This leaves it
    /// to the setting to say what its text means.
    pub fn settings(&self) -> Result<Value, SyntaxError> {
        self.values(Scalars::AsWritten).of(&self.tree.root)
    }

    /// Like [`Self::settings`], for parts of a larger document.
    pub fn inline_settings(&self) -> InlineSettings<'_> {
        let mut values = self.values(Scalars::AsWritten);
        values.note_anchors(&self.tree.root);
        InlineSettings { root: &self.tree.root, values }
    }

    /// The line of the value at a path, or of as much of the path as exists.
    pub fn line_of(&self, path: &[impl AsRef<str>]) -> usize {
        let (mut node, mut offset) = (&self.tree.root, 0);
        for step in path {
            let Some(entry) = node.entry(step.as_ref()) else { break };
            (node, offset) = (&entry.node, entry.head.start);
        }
        line_at(self.text, offset)
    }

    fn values(&self, scalars: Scalars) -> Values<'_> {
        Values::new(self.text, &self.tree.used_anchors, scalars)
    }
}

/// A document whose anchors have been read once, for any number of parts to use.
pub struct InlineSettings<'p> {
    root: &'p Node<'p>,
    values: Values<'p>,
}

impl InlineSettings<'_> {
    pub fn at(&mut self, path: &[impl AsRef<str>]) -> Result<Value, SyntaxError> {
        self.values.at(self.root, path)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn settings(text: &str, path: &[&str]) -> Result<Value, String> {
        let parsed = Parsed::new(text, Limits::DEFAULT);
        parsed
            .and_then(|parsed| parsed.inline_settings().at(path))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn settings_keep_their_spelling() {
        let long = "1234567890".repeat(4);
        for written in "no On true 007 0x1F 1e3 1.50 +5 1_000 .inf 12:30".split(' ').chain([&*long])
        {
            let text = format!("é: &a {written} # note\r\nlist: [{written}, *a]\r\n");
            assert_eq!(settings(&text, &[]), Ok(json!({"é": written, "list": [written, written]})));
        }
    }

    #[test]
    fn json_is_read_too() {
        let text = "{\n\t\"a\":\"\\ud83d\\ude00\\/\",\n\t\"b\":[null,false]\n}";
        assert_eq!(settings(text, &[]), Ok(json!({"a": "😀/", "b": [null, "false"]})));
    }

    #[test]
    fn yamls_own_tags_and_merges_are_understood() {
        let text = "a: !!binary w6k=\nb: !!str null\nc: !!int 5\nd: ! &k e\n*k : !!null\n<<:\n<<: {f: 1}\n<<: {g: 2}";
        let expected =
            json!({"a": "é", "b": "null", "c": "5", "d": "e", "e": null, "f": "1", "g": "2"});
        assert_eq!(settings(text, &[]), Ok(expected));
    }

    #[test]
    fn settings_are_found_through_anchors_and_past_foreign_tags() {
        let text = "x: !mine 1\nbase: &base {config: &login {password: 1.50}}\n\
                    a: {config: *login}\nb: *base\nc: {<<: *base}\nd: {config: {<<: *login}}";
        for task in ["base", "a", "b", "c", "d"] {
            assert_eq!(
                settings(text, &[task, "config"]),
                Ok(json!({"password": "1.50"})),
                "{task}"
            );
        }
        assert_eq!(settings(text, &["a", "nothing"]), Ok(Value::Null));
    }

    #[test]
    fn faults_are_reported_by_place_without_the_text() {
        let bomb = (1..10).fold("a0: &a0 [x,x,x,x,x,x,x,x,x]".to_owned(), |text, n| {
            format!("{text}\na{n}: &a{n} [{}]", vec![format!("*a{}", n - 1); 9].join(","))
        });
        for (text, expected) in [
            ("a: 1\nb: *secret\n", "line 2, column 4: it is not valid JSON or YAML"),
            ("a: 1\n\na: secret\n", "line 3, column 1: a setting is given twice"),
            (r#"{"é": 1, "é": "secret"}"#, "line 1, column 10: a setting is given twice"),
            ("a: 1\n---\nsecret\n", "line 3, column 1: a second document"),
            ("a: 1\nb: !secret\n", "line 2, column 3: a value starts with !"),
            (&bomb, "line 7, column 14: its aliases"),
        ] {
            let error = settings(text, &[]).unwrap_err();
            assert!(error.starts_with(expected) && !error.contains("secret"), "{error}");
        }
    }

    #[test]
    fn a_text_past_its_limits_is_refused() {
        let fits =
            |text| Parsed::new(text, Limits { values: 4, depth: 2, ..Limits::DEFAULT }).is_ok();
        assert_eq!(["[[1], 2]", "[[[]]]", "[1, 2, 3, 4]"].map(fits), [true, false, false]);
    }
}
