//! What the conditions of table rules depend on.

use std::collections::HashMap;

use discovery_core::TableName;
use discovery_core::sql::{Token, TokenKind};
use itertools::Itertools;
use mysql_async::Conn;

use super::engines;
use super::lookup::Lookup;
use crate::sql_dialect::QUOTING;
use crate::targeting::qualified;

/// The keywords and the common functions before a parenthesis that keep a condition [stable](is_stable).
const STABLE_WORDS: &str = "and between coalesce concat curdate date date_add date_sub ifnull in \
    length like lower not now or upper utc_date utc_timestamp year";

/// Whether it surely gives the same result for a row each time that one statement evaluates it.
pub(super) fn is_stable(condition: &str) -> bool {
    let is_known = |word: &Token<'_>| STABLE_WORDS.split(' ').any(|it| word.is(it));
    let tokens = QUOTING.split(condition).filter(|it| it.kind != TokenKind::Space).collect_vec();
    let calls_another = tokens.iter().tuple_windows().any(|(before, word, after)| {
        after.is("(") && word.kind != TokenKind::Symbol && (before.is(".") || !is_known(word))
    });
    !calls_another && !tokens.iter().any(|it| it.is("select") || it.is("table"))
}

/// A subquery needs a parenthesis of its own, and so does a call.
pub(super) fn may_read_tables(condition: &str) -> bool {
    condition.trim_start_matches('(').contains('(')
}

/// Locks all that a condition reads.
pub(super) fn lock(table: &TableName, condition: &str) -> String {
    format!("SELECT NULL FROM {} WHERE {condition} LIMIT 0", qualified(table))
}

/// Thousands of tables can share a condition, so each is looked up once.
#[derive(Default)]
pub(super) struct Caveats(HashMap<String, Option<&'static str>>);

impl Caveats {
    /// Why no snapshot may cover what a condition reads. Takes a table that one does cover.
    pub async fn of(
        &mut self,
        connection: &mut Conn,
        lookup: Lookup,
        table: &TableName,
        condition: &str,
    ) -> anyhow::Result<Option<&'static str>> {
        if may_read_tables(condition) && !self.0.contains_key(condition) {
            let sources = lookup.sources_of_conditions(connection, [condition].into_iter()).await?;
            let caveat =
                engines::caveat(connection, lookup.dialect, &sources, &lock(table, condition))
                    .await?;
            self.0.insert(condition.into(), caveat);
        }
        Ok(self.0.get(condition).copied().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_calls_are_stable() {
        assert!(is_stable("(a IN (1, 2)) AND (b > NOW() - INTERVAL 1 DAY OR c = 'f(select)')"));
        for condition in
            ["(RAND () < 0.5)", "(`now`())", "(shop.year(a))", "(a IN (SELECT a FROM v))"]
        {
            assert!(!is_stable(condition), "{condition}");
        }
    }
}
