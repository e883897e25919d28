//! Makes sure that a user's condition is one expression, which can only choose among rows.
//!
//! It is put between parentheses. So it cannot get out of those if its quotes are closed, its own
//! parentheses are balanced, and it has no comment. The server's parser does the rest.

use itertools::Itertools;
use regex::Regex;

use crate::model::{FailureKind, TableRule};

/// Regular expressions, in which case is ignored.
#[derive(Clone, Copy)]
pub struct ConditionSyntax {
    /// One string or quoted name. It must not match one that two settings of the server would end differently.
    pub quoted: &'static str,
    /// What is refused outside of quotes, beside comments and semicolons.
    pub refused: &'static str,
    /// The server's functions that write although the transaction is read-only.
    pub writing_functions: &'static str,
}

impl ConditionSyntax {
    pub fn check<'r>(&self, rules: impl IntoIterator<Item = &'r TableRule>) -> anyhow::Result<()> {
        let conditions = rules.into_iter().filter_map(|it| Some((it, it.condition.as_deref()?)));
        let mut conditions = conditions.unique_by(|it| it.1).peekable();
        if conditions.peek().is_none() {
            return Ok(());
        }
        let compile = |pattern: &str| Regex::new(&format!("(?is){pattern}"));
        let (quoted, refused, calls) = (
            compile(self.quoted)?,
            compile(&format!(r#"[;'"\\]|--|/\*|{}"#, self.refused))?,
            compile(&format!(r#"\x00|\b({})["`\]]?\s*\("#, self.writing_functions))?,
        );
        for (rule, condition) in conditions {
            let bare = quoted.replace_all(condition, " ");
            let cause = match refused.find(&bare).or_else(|| calls.find(condition)) {
                Some(found) if found.as_str().starts_with(['\'', '"', '\\']) => {
                    "has a quote that is not closed, or a backslash before one; write '' for a quote within text, and choose another character for an ESCAPE".into()
                }
                Some(found) => format!(
                    "has {:?}; it must be one SQL expression that only reads, without comments",
                    found.as_str()
                ),
                None if is_balanced(&bare) => continue,
                None => "has parentheses that do not pair up; it must be one SQL expression".into(),
            };
            let label = rule.label();
            return Err(
                FailureKind::Configuration.because(format!("{label}: its condition {cause}"))
            );
        }
        Ok(())
    }
}

fn is_balanced(bare: &str) -> bool {
    let depth = bare.chars().try_fold(0_usize, |depth, c| match c {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}
