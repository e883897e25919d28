//! MySQL prints parentheses around every operation, and MariaDB only where they matter.

use discovery_core::sql::{Token, TokenKind};

/// From the loosest to the tightest. The first are not operators, but set expressions apart.
const PRECEDENCE: [&[&str]; 12] = [
    &["(", ")", ",", "case", "when", "then", "else", "end", "as"],
    &["or"],
    &["xor"],
    &["and"],
    &["not"],
    &["=", "<>", "<=>", "<", "<=", ">", ">=", "is", "like", "regexp", "in", "between"],
    &["|"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%", "div"],
    &["^"],
];

pub(super) fn without_needless(mut tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let (mut open, mut is_needless) = (Vec::new(), vec![false; tokens.len()]);
    for (at, token) in tokens.iter().enumerate() {
        if token.is("(") {
            open.push(at);
        } else if token.is(")")
            && let Some(start) = open.pop()
            && changes_nothing(&tokens[..start], &tokens[start + 1..at], &tokens[at + 1..])
        {
            (is_needless[start], is_needless[at]) = (true, true);
        }
    }
    let mut is_needless = is_needless.into_iter();
    tokens.retain(|_| is_needless.next() != Some(true));
    tokens
}

fn changes_nothing(before: &[Token<'_>], inside: &[Token<'_>], after: &[Token<'_>]) -> bool {
    // After a function's name or `in`, they hold a list.
    let Some(left) = before.last().map_or(Some(0), |it| precedence(it).filter(|_| !it.is("in")))
    else {
        return false;
    };
    let right = after.first().and_then(precedence).unwrap_or(0);
    let Some(loosest) = loosest_operator(inside) else { return true };
    // Operators of one precedence work from the left, and for `and` and `or` the order is nothing.
    let is_free = |token: &Token<'_>| token.is("and") || token.is("or");
    (loosest > left || loosest == left && before.last().is_some_and(is_free)) && loosest >= right
}

fn loosest_operator(tokens: &[Token<'_>]) -> Option<usize> {
    let (mut depth, mut is_in_between, mut loosest) = (0, false, None::<usize>);
    for (at, token) in tokens.iter().enumerate() {
        depth += token.nesting() + i32::from(token.is("case")) - i32::from(token.is("end"));
        if depth > 0 || token.is(")") || token.is("end") {
            continue;
        }
        // These belong to another operator, as in `between 1 and 2` and `is not null`.
        let is_part = token.is("and") && std::mem::take(&mut is_in_between)
            || token.is("not") && at > 0 && !tokens[at - 1].is("and") && !tokens[at - 1].is("or");
        is_in_between |= token.is("between");
        if !is_part {
            loosest = loosest.into_iter().chain(precedence(token)).min();
        }
    }
    loosest
}

fn precedence(token: &Token<'_>) -> Option<usize> {
    if matches!(token.kind, TokenKind::Name | TokenKind::Text) {
        return None;
    }
    PRECEDENCE.iter().position(|operators| operators.contains(&&*token.text))
}
