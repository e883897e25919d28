//! Says where a text is wrong. It never quotes the text, which is often a password.

pub(super) const MALFORMED: &str = "it is not valid JSON or YAML; check the indentation (no tabs), close every bracket and quote, and put quotes around values with punctuation";

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}, column {column}: {problem}")]
pub struct SyntaxError {
    pub(super) line: usize,
    pub(super) column: usize,
    pub(super) problem: &'static str,
}

impl SyntaxError {
    pub(super) fn at(text: &str, offset: usize, problem: &'static str) -> Self {
        let column = text[..offset].chars().rev().take_while(|&c| c != '\n').count() + 1;
        Self { line: line_at(text, offset), column, problem }
    }
}

pub(super) fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}
