//! Compiles regular expressions into a set that matches whole names, within a budget.

use regex_automata::meta::Regex;
use regex_automata::nfa::thompson::WhichCaptures;
use regex_automata::{Input, MatchKind, PatternSet};
use regex_syntax::ast::parse::Parser;
use regex_syntax::hir::translate::TranslatorBuilder;
use regex_syntax::hir::{Hir, Look};

use super::cost::{Allowance, TooCostly};

pub(super) enum Refusal {
    /// With the cause, in a few words.
    Invalid(String),
    TooCostly,
}

impl From<TooCostly> for Refusal {
    fn from(TooCostly: TooCostly) -> Self {
        Self::TooCostly
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Case {
    Exact,
    Ignored,
}

/// All the sets that one compiler makes share its budget.
pub(super) struct Compiler {
    translation: Allowance,
    compiled_bytes: usize,
}

impl Compiler {
    /// A set is compiled forwards and backwards, and each direction may take this much.
    pub fn with_mib(mib: usize) -> Self {
        Self { translation: Allowance(mib << 20), compiled_bytes: mib << 20 }
    }

    pub fn translate(&mut self, regex: &str, case: Case) -> Result<Hir, Refusal> {
        self.translation.pay_for_parsing(regex)?;
        let ast = Parser::new()
            .parse(regex)
            .map_err(|error| Refusal::Invalid(error.kind().to_string()))?;
        self.translation.pay_for_translating(&ast, case == Case::Ignored)?;
        let mut translator =
            TranslatorBuilder::new().utf8(false).case_insensitive(case == Case::Ignored).build();
        translator
            .translate(regex, &ast)
            .map_err(|error| Refusal::Invalid(error.kind().to_string()))
    }

    pub fn compile(&mut self, expressions: Vec<Hir>) -> Result<NameSet, TooCostly> {
        if expressions.is_empty() {
            return Ok(NameSet::default());
        }
        // Anchors go around the parsed expression. Around its text, a trailing `(?x)` comment
        // would swallow them.
        let anchor = |hir| Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
        let anchored: Vec<_> = expressions.into_iter().map(anchor).collect();
        let config = Regex::config()
            .match_kind(MatchKind::All)
            .which_captures(WhichCaptures::None)
            .utf8_empty(false)
            .nfa_size_limit(Some(self.compiled_bytes));
        let regex = Regex::builder()
            .configure(config)
            .build_many_from_hir(&anchored)
            .map_err(|_| TooCostly)?;
        self.compiled_bytes = self.compiled_bytes.saturating_sub(regex.memory_usage() / 2);
        Ok(NameSet(Some(regex)))
    }
}

/// The default matches nothing.
#[derive(Debug, Default)]
pub(super) struct NameSet(Option<Regex>);

impl NameSet {
    /// The positions of the expressions that match.
    pub fn matches(&self, name: &[u8]) -> impl Iterator<Item = usize> + use<> {
        let mut positions = Vec::new();
        // Most names match nothing, and finding that out allocates nothing.
        if let Some(regex) = self.0.as_ref().filter(|regex| regex.is_match(name)) {
            let mut matched = PatternSet::new(regex.pattern_len());
            regex.which_overlapping_matches(&Input::new(name), &mut matched);
            positions.extend(matched.iter().map(|pattern| pattern.as_usize()));
        }
        positions.into_iter()
    }
}
