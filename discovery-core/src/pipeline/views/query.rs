//! Which of a view's columns are made from which names. It errs on the side of too many.

use std::collections::HashSet;

use itertools::Itertools;

use crate::model::sql::{Quoting, Token, TokenKind};

/// What follows these chooses rows and their order, and gives no values.
const AFTER_SOURCES: [&str; 4] = ["where", "group", "having", "order"];
const SET_OPERATORS: [&str; 3] = ["union", "intersect", "except"];

/// Names are in lower case, since a query may spell them in any.
pub(super) struct Query {
    pub names: HashSet<String>,
    /// One for each of the view's columns.
    items: Vec<Uses>,
    /// What could reach any of them.
    elsewhere: Uses,
}

#[derive(Default)]
struct Uses {
    names: HashSet<String>,
    takes_whole_rows: bool,
}

impl Uses {
    fn of(tokens: &[Token<'_>]) -> Self {
        let before = [None].into_iter().chain(tokens.iter().map(Some));
        let mut uses = Self::default();
        for (before, token) in before.zip(tokens) {
            let follows = |texts: &[&str]| before.is_some_and(|it| is_any(it, texts));
            uses.takes_whole_rows |= token.is("*") && follows(&[".", ",", "select", "distinct"]);
            uses.names
                .extend((is_name(token) && !follows(&["as"])).then(|| token.text.to_lowercase()));
        }
        uses
    }

    fn has(&self, column: &str) -> bool {
        self.takes_whole_rows || self.names.contains(column)
    }
}

impl Query {
    pub fn parse(sql: &str, quoting: Quoting, columns: &[String]) -> Self {
        let tokens = quoting.read(sql);
        let mut names = Uses::of(&tokens).names;
        // Only a query that is kept as it was written has these, and a quote in a comment would hide the rest.
        let is_misread = |(a, b): (&Token<'_>, &Token<'_>)| {
            a.is("\"") || a.is("-") && b.is("-") || a.is("/") && b.is("*")
        };
        if tokens.iter().tuple_windows().any(is_misread) || renames_columns(sql, quoting) {
            let pieces = sql
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .chain(sql.split(['"', '[', ']']));
            names.extend(pieces.map(str::to_lowercase));
            return Self {
                names,
                items: Vec::new(),
                elsewhere: Uses { takes_whole_rows: true, ..Uses::default() },
            };
        }
        let (items, elsewhere) =
            trace(&tokens, columns).unwrap_or_else(|| (Vec::new(), Uses::of(&tokens)));
        Self { names, items, elsewhere }
    }

    /// Whether the view's column at this index can be made from a column of this name.
    pub fn uses(&self, index: usize, name: &str) -> bool {
        let name = name.to_lowercase();
        self.elsewhere.has(&name) || self.items.get(index).is_some_and(|it| it.has(&name))
    }
}

/// `None` unless the query is one `SELECT`, with an item for each column.
fn trace(tokens: &[Token<'_>], columns: &[String]) -> Option<(Vec<Uses>, Uses)> {
    let depths = tokens.iter().scan(0, |depth, token| {
        *depth += token.nesting();
        Some(*depth)
    });
    let outer = depths.positions(|depth| depth == 0).collect_vec();
    let find = |texts: &[&str], from: usize| {
        outer.iter().copied().find(|&at| at >= from && is_any(&tokens[at], texts))
    };
    let select = find(&["select"], 0).filter(|_| find(&SET_OPERATORS, 0).is_none())?;
    let from = find(&["from"], select)?;
    let end = find(&AFTER_SOURCES, from).unwrap_or(tokens.len());
    let commas =
        outer.iter().copied().filter(|&at| (select..from).contains(&at) && tokens[at].is(","));
    let items = [select]
        .into_iter()
        .chain(commas)
        .chain([from])
        .tuple_windows()
        .map(|(start, end)| &tokens[start..end]);
    let (stars, others): (Vec<_>, Vec<_>) =
        items.partition(|item| item.last().is_some_and(|it| it.is("*")));
    let elsewhere = [&tokens[..select], &tokens[from..end]].concat();
    if stars.is_empty() {
        return (others.len() == columns.len())
            .then(|| (others.into_iter().map(Uses::of).collect(), Uses::of(&elsewhere)));
    }
    // A star passes each column on under its name.
    let own = |name: &String| Uses { names: [name.to_lowercase()].into(), takes_whole_rows: false };
    Some((columns.iter().map(own).collect(), Uses::of(&[elsewhere, others.concat()].concat())))
}

/// PostgreSQL prints `FROM s.users u(a, b)` without the names that `a` and `b` stand for.
fn renames_columns(sql: &str, quoting: Quoting) -> bool {
    quoting.split(sql).tuple_windows().any(|(dot, table, space, alias, list)| {
        (dot.is(".") || table.is(")"))
            && space.kind == TokenKind::Space
            && is_name(&alias)
            && !is_any(&alias, &["on", "operator"])
            && list.is("(")
    })
}

fn is_name(token: &Token<'_>) -> bool {
    matches!(token.kind, TokenKind::Word | TokenKind::Name)
}

fn is_any(token: &Token<'_>, texts: &[&str]) -> bool {
    texts.iter().any(|text| token.is(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_traced_to_the_columns_that_it_can_reach() {
        let quoting = Quoting { name: ['[', ']'], has_backslash_escapes: false };
        for (sql, reached) in [
            ("SELECT id, u.[Email] FROM u", [false, true]),
            ("SELECT f(id, email), 'email' AS email FROM u", [true, false]),
            ("SELECT id, name FROM u WHERE email > '' ORDER BY email", [false, false]),
            ("SELECT id, count(*) FROM u", [false, false]),
            ("CREATE VIEW v AS SELECT * FROM u", [false, true]),
            ("SELECT id, to_json(u.*) FROM u", [false, true]),
            ("SELECT id, x FROM (SELECT id, email AS x FROM u) t", [true, true]),
            ("SELECT id, name FROM u UNION SELECT id, email FROM u", [true, true]),
            ("SELECT id, x FROM s.u t(id, x)", [true, true]),
            ("SELECT id, -- it's\n email FROM u", [true, true]),
        ] {
            let query = Query::parse(sql, quoting, &["id".into(), "email".into()]);
            assert_eq!([0, 1].map(|index| query.uses(index, "email")), reached, "{sql}");
        }
    }
}
