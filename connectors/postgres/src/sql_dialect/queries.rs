//! Gives one spelling for a view's query, which changes between versions and in a restore.

use discovery_core::sql::{Token, TokenKind};

const SET_OPERATORS: [&str; 3] = ["union", "intersect", "except"];
const AFTER_FROM: [&str; 9] =
    ["where", "group", "having", "window", "order", "limit", "offset", "fetch", "for"];

pub(super) fn plain<'s>(tokens: &[Token<'s>]) -> Vec<Token<'s>> {
    let mut tokens = without_idle_aliases(tokens);
    // From version 16, the columns of a query on one table lack that table's name.
    if let Some(table) = only_table(&tokens).cloned() {
        let is_qualifier =
            |at: usize| tokens[at] == table && tokens.get(at + 1).is_some_and(|it| it.is("."));
        let kept =
            (0..tokens.len()).filter(|&at| !(is_qualifier(at) || at > 0 && is_qualifier(at - 1)));
        tokens = kept.map(|at| tokens[at].clone()).collect();
    }
    tokens
}

fn is_among(token: &Token<'_>, words: &[&str]) -> bool {
    words.iter().any(|word| token.is(word))
}

/// The name or alias of all that the outermost query reads.
fn only_table<'t, 's>(tokens: &'t [Token<'s>]) -> Option<&'t Token<'s>> {
    let mut depth = 0;
    let is_outermost = |token: &&Token<'_>| {
        depth += token.nesting();
        depth == 0 && token.nesting() == 0
    };
    let outer: Vec<_> = tokens.iter().filter(is_outermost).collect();
    if !is_among(outer.first()?, &["select", "with"])
        || outer.iter().any(|it| is_among(it, &SET_OPERATORS))
    {
        return None;
    }
    let from = outer.windows(2).position(|it| it[1].is("from") && !it[0].is("distinct"))?;
    let clause = outer[from + 2..].split(|it| is_among(it, &AFTER_FROM)).next()?;
    clause.last().copied().filter(|_| !clause.iter().any(|it| is_among(it, &[",", "join"])))
}

/// Only the first query of a `UNION` names its columns. A restore gives the others names of its own.
fn without_idle_aliases<'s>(tokens: &[Token<'s>]) -> Vec<Token<'s>> {
    // For each open parenthesis, whether it has come to the columns of such a query.
    let (mut is_idle, mut kept) = (vec![false], Vec::<Token<'s>>::new());
    let mut tokens = tokens.iter().peekable();
    while let Some(token) = tokens.next() {
        match (token.nesting(), is_idle.last_mut()) {
            (1, _) => is_idle.push(false),
            (-1, _) => drop(is_idle.pop()),
            (_, Some(is_idle)) if token.is("select") => {
                *is_idle =
                    kept.last().is_some_and(|it| it.is("all") || is_among(it, &SET_OPERATORS));
            }
            (_, Some(is_idle)) if token.is("as") => {
                let is_dropped = |it: &&Token<'_>| {
                    *is_idle && it.kind != TokenKind::Symbol || it.text == "?column?"
                };
                if tokens.next_if(is_dropped).is_some() {
                    continue;
                }
            }
            _ => {}
        }
        kept.push(token.clone());
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::super::QUOTING;
    use super::*;

    #[test]
    fn only_spelling_is_dropped() {
        for (old, new, are_alike) in [
            (
                "SELECT t.a FROM s.t WHERE t.b IS DISTINCT FROM 1",
                "SELECT a FROM s.t WHERE b IS DISTINCT FROM 1",
                true,
            ),
            (
                "SELECT x.a FROM (SELECT t.a FROM s.t) x(a)",
                "SELECT a FROM (SELECT t.a FROM s.t) x(a)",
                true,
            ),
            ("SELECT 1 AS a UNION ALL SELECT 2", "SELECT 1 AS a UNION ALL SELECT 2 AS int4", true),
            ("SELECT 1 AS a UNION SELECT 2", "SELECT 1 AS b UNION SELECT 2", false),
            ("SELECT t.a FROM s.t, s.u", "SELECT u.a FROM s.t, s.u", false),
            ("SELECT a FROM s.t", "SELECT a FROM s.u", false),
        ] {
            assert_eq!(plain(&QUOTING.read(old)) == plain(&QUOTING.read(new)), are_alike, "{new}");
        }
    }
}
