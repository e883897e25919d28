//! One setting's patterns, compiled to be matched all at once against whole names.

use regex::bytes::{RegexSet, RegexSetBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;

use super::glob;

const MAX_ENTRIES: usize = 10_000;
const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_COMPILED_BYTES: usize = 64 << 20;
/// Each takes kilobytes just to parse, and more than these could not be compiled anyway.
const MAX_UNICODE_CLASSES: usize = 2_000;

/// A filter setting that cannot be used as it stands.
#[derive(Debug, thiserror::Error)]
#[error("{setting}: {problem}")]
pub struct FilterError {
    pub(super) setting: &'static str,
    pub(super) problem: String,
}

#[derive(Debug)]
pub(super) struct Rules {
    pub setting: &'static str,
    pub entries: Vec<String>,
    exact: RegexSet,
    /// The same rules, blind to case and surrounding spaces, to find near misses.
    lenient: RegexSet,
}

impl Rules {
    pub fn regexes(setting: &'static str, entries: Vec<String>) -> Result<Self, FilterError> {
        check_limits(setting, &entries)?;
        for entry in &entries {
            if let Err(error) = regex_syntax::parse(entry) {
                return Err(FilterError {
                    setting,
                    problem: invalid_regex(setting, entry, &error),
                });
            }
        }
        Self::compile(setting, entries, |entry| Some(entry.to_owned()))
    }

    /// These rules match a [`glob::subject`] rather than a bare name.
    pub fn globs(setting: &'static str, entries: Vec<String>) -> Result<Self, FilterError> {
        check_limits(setting, &entries)?;
        for entry in &entries {
            if let Err(error) = glob::to_regex(entry) {
                let problem = format!("`{entry}` is not a valid glob: {error}");
                return Err(FilterError { setting, problem });
            }
        }
        Self::compile(setting, entries, |entry| glob::to_regex(entry).ok())
    }

    /// The same entries read as globs. One that is not a valid glob matches nothing.
    pub fn read_as_globs(&self) -> Result<Self, FilterError> {
        Self::compile(self.setting, self.entries.clone(), |entry| glob::to_regex(entry).ok())
    }

    fn compile(
        setting: &'static str,
        entries: Vec<String>,
        to_regex: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, FilterError> {
        // Anchors go around the parsed and reprinted expression. Around the user's own text,
        // a trailing `(?x)` comment would swallow them.
        let reprinted = |entry: &str, ignore_case| {
            let mut parser = ParserBuilder::new().utf8(false).case_insensitive(ignore_case).build();
            to_regex(entry).and_then(|regex| parser.parse(&regex).ok()).unwrap_or_else(Hir::fail)
        };
        let exact = entries.iter().map(|entry| format!(r"\A(?:{})\z", reprinted(entry, false)));
        let lenient =
            entries.iter().map(|entry| format!(r"\A *(?:{}) *\z", reprinted(entry.trim(), true)));

        let exact = compile_set(exact).map_err(|_| too_large(setting))?;
        // Near misses are a courtesy, not worth refusing the rules for.
        let lenient = compile_set(lenient).unwrap_or_default();
        Ok(Self { setting, entries, exact, lenient })
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn first_match(&self, subject: &[u8]) -> Option<&str> {
        self.matches(subject).next().map(|index| self.entries[index].as_str())
    }

    /// The positions of the entries that match.
    pub fn matches(&self, subject: &[u8]) -> impl Iterator<Item = usize> + use<> {
        matches(&self.exact, subject)
    }
}

fn check_limits(setting: &'static str, entries: &[String]) -> Result<(), FilterError> {
    if entries.len() > MAX_ENTRIES {
        let problem =
            format!("it has more than {MAX_ENTRIES} entries; let a pattern stand for many names");
        return Err(FilterError { setting, problem });
    }
    let bytes: usize = entries.iter().map(String::len).sum();
    let escapes = entries.iter().flat_map(|entry| entry.split('\\').skip(1));
    let classes = escapes.filter(|escape| escape.starts_with(['w', 'W', 'p', 'P'])).count();
    if bytes > MAX_TEXT_BYTES || classes > MAX_UNICODE_CLASSES {
        return Err(too_large(setting));
    }
    Ok(())
}

fn too_large(setting: &'static str) -> FilterError {
    let problem = r"the entries are too large to compile; use fewer, or [a-z0-9_] for \w, or shorter repetitions";
    FilterError { setting, problem: problem.into() }
}

fn compile_set(regexes: impl Iterator<Item = String>) -> Result<RegexSet, regex::Error> {
    RegexSetBuilder::new(regexes).size_limit(MAX_COMPILED_BYTES).build()
}

fn matches(set: &RegexSet, subject: &[u8]) -> impl Iterator<Item = usize> + use<> {
    // Most names match nothing, and finding that out allocates nothing.
    (!set.is_empty() && set.is_match(subject)).then(|| set.matches(subject)).into_iter().flatten()
}

fn invalid_regex(setting: &str, entry: &str, error: &regex_syntax::Error) -> String {
    let cause = match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    };
    let advice = match setting {
        _ if !entry.contains(['*', '?']) => {
            "put a backslash before punctuation that is part of the name"
        }
        "table_patterns" => "if it is a glob, move it to table_globs (--table-glob)",
        _ => "if it is a glob, write .* for * and . for ?",
    };
    format!("`{entry}` is not a valid regular expression ({cause}); {advice}")
}

/// For each of some rules, the first thing that it matched and the first that it nearly did.
pub(super) struct Usage<'r, T> {
    pub rules: &'r Rules,
    pub matched: Vec<Option<T>>,
    pub near_misses: Vec<Option<T>>,
    unmatched: usize,
}

impl<'r, T: Clone> Usage<'r, T> {
    pub fn new(rules: &'r Rules) -> Self {
        let count = rules.entries.len();
        Self { rules, matched: vec![None; count], near_misses: vec![None; count], unmatched: count }
    }

    /// Whether further observations could teach nothing.
    pub fn is_settled(&self) -> bool {
        self.unmatched == 0
    }

    pub fn observe(&mut self, subject: &[u8], example: impl Fn() -> T) {
        if self.is_settled() {
            return;
        }
        for index in self.rules.matches(subject) {
            if self.matched[index].is_none() {
                self.matched[index] = Some(example());
                self.unmatched -= 1;
            }
        }
        for index in matches(&self.rules.lenient, subject) {
            self.near_misses[index].get_or_insert_with(&example);
        }
    }

    /// The entries that matched nothing, with their positions.
    pub fn unmatched(&self) -> impl Iterator<Item = (usize, &'r str)> {
        let entries = self.rules.entries.iter().map(String::as_str).enumerate();
        entries.filter(|&(index, _)| self.matched[index].is_none())
    }
}

/// The warning for a rule that matched no `noun`.
pub(super) fn unused(setting: &str, entry: &str, noun: &str, near_miss: Option<String>) -> String {
    let hint = near_miss.map(|name| format!("; {name} differs only in case or spaces"));
    format!("{setting}: `{entry}` matches no {noun}{}", hint.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TableName;

    #[test]
    fn globs_match_whole_names() {
        for (glob, schema, table, expected) in [
            ("app_*", "any", "app_users", true),
            ("app_*", "any", "my_app_users", false),
            ("a*", "a", "b", false),
            ("a?", "s", "aé", true),
            ("a?", "s", "a", false),
            ("a*", "s", "a\nb", true),
            ("s.t", "s", "t", true),
            ("s.t", "x", "s.t", false),
            (r"s\.t", "x", "s.t", true),
            ("s*.*", "sales", "t", true),
            (r"\*", "s", "*", true),
            (r"\*", "s", "t", false),
            ("[a]+", "s", "[a]+", true),
            ("T", "s", "t", false),
        ] {
            let rules = Rules::globs("globs", vec![glob.into()]).unwrap();
            let matched =
                rules.first_match(&glob::subject(&TableName::new(schema, table))).is_some();
            assert_eq!(matched, expected, "{glob} on {schema}.{table}");
        }
    }
}
